package azure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
)

type imageKey struct {
	place
	reference
}

func (c *connections) image(ctx context.Context, key imageKey) (Image, error) {
	clients, err := c.to(key.place)
	if err != nil {
		return Image{}, err
	}
	switch key.source {
	case privateGallery:
		return privateImage(ctx, clients, key.location, key.reference)
	case managedImage:
		return managed(ctx, clients, key.location, key.reference)
	case communityGallery:
		return communityImage(ctx, clients, key.location, key.reference)
	default:
		return marketplaceImage(ctx, clients, key.location, key.reference)
	}
}

// lacking turns a definite "not found" into a fact, and passes any other outcome on.
func lacking(image Image, what string, err error) (Image, error) {
	if notFound(err) {
		image.Missing = what
		return image, nil
	}
	return image, err
}

func privateImage(ctx context.Context, clients *armcompute.ClientFactory, location string, r reference) (Image, error) {
	definition, err := clients.NewGalleryImagesClient().Get(ctx, r.group, r.gallery, r.name, nil)
	if err != nil {
		return lacking(Image{}, missingImage, err)
	}
	p := value(definition.Properties)
	image := Image{
		OSType: text(p.OSType), OSState: text(p.OSState), Plan: plan(p.PurchasePlan),
		Generation: text(p.HyperVGeneration), Architecture: text(p.Architecture),
	}

	client := clients.NewGalleryImageVersionsClient()
	var versions []*armcompute.GalleryImageVersion
	if r.version == latest {
		for pager := client.NewListByGalleryImagePager(r.group, r.gallery, r.name, nil); pager.More(); {
			page, err := pager.NextPage(ctx)
			if err != nil {
				return lacking(image, missingVersion, err)
			}
			versions = append(versions, page.Value...)
		}
	} else {
		version, err := client.Get(ctx, r.group, r.gallery, r.name, r.version, nil)
		if err != nil {
			return lacking(image, missingVersion, err)
		}
		versions = append(versions, &version.GalleryImageVersion)
	}
	usable, hiddenHere := false, false
	for _, version := range versions {
		profile := value(value(value(version).Properties).PublishingProfile)
		targets := profile.TargetRegions
		if len(targets) == 0 {
			targets = []*armcompute.TargetRegion{{}} // its regions are not known
		}
		for _, target := range targets {
			name := region(text(value(target).Name))
			// A region's own setting wins over the version's.
			if r.version == latest && value(cmp.Or(value(target).ExcludeFromLatest, profile.ExcludeFromLatest)) {
				hiddenHere = hiddenHere || name == location
				continue
			}
			usable, image.Regions = true, append(image.Regions, name)
		}
	}
	image = placed(image, location)
	if !usable || hiddenHere && image.Missing == missingRegion { // to replicate it would not help
		image.Missing = missingVersion
	}
	return image, nil
}

// placed notes an image that exists in other regions only.
func placed(image Image, location string) Image {
	slices.Sort(image.Regions)
	image.Regions = slices.DeleteFunc(slices.Compact(image.Regions), func(name string) bool { return name == "" })
	if location != "" && len(image.Regions) > 0 && !slices.Contains(image.Regions, location) {
		image.Missing = missingRegion
	}
	return image
}

func managed(ctx context.Context, clients *armcompute.ClientFactory, location string, r reference) (Image, error) {
	found, err := clients.NewImagesClient().Get(ctx, r.group, r.name, nil)
	if err != nil {
		return lacking(Image{}, missingImage, err)
	}
	p := value(found.Properties)
	disk := value(value(p.StorageProfile).OSDisk)
	return placed(Image{
		OSType: text(disk.OSType), OSState: text(disk.OSState), Generation: text(p.HyperVGeneration),
		Regions: []string{region(text(found.Location))},
	}, location), nil
}

// communityImage asks in the VM's region, where an image that was not replicated looks like none at all.
func communityImage(ctx context.Context, clients *armcompute.ClientFactory, location string, r reference) (Image, error) {
	definition, err := clients.NewCommunityGalleryImagesClient().Get(ctx, location, r.gallery, r.name, nil)
	if err != nil {
		return lacking(Image{}, missingImage, err)
	}
	p := value(definition.Properties)
	image := Image{
		OSType: text(p.OSType), OSState: text(p.OSState), Plan: plan(p.PurchasePlan),
		Generation: text(p.HyperVGeneration), Architecture: text(p.Architecture),
	}

	client := clients.NewCommunityGalleryImageVersionsClient()
	if r.version != latest {
		_, err := client.Get(ctx, location, r.gallery, r.name, r.version, nil)
		return lacking(image, missingVersion, err)
	}
	for pager := client.NewListPager(location, r.gallery, r.name, nil); pager.More(); {
		page, err := pager.NextPage(ctx)
		if err != nil || slices.ContainsFunc(page.Value, mayBeLatest) {
			return lacking(image, missingVersion, err)
		}
	}
	image.Missing = missingVersion
	return image, nil
}

func mayBeLatest(version *armcompute.CommunityGalleryImageVersion) bool {
	return !value(value(value(version).Properties).ExcludeFromLatest)
}

// errUnlisted is no proof of a mistake: Azure has answered so for images from which VMs could be created
// (https://github.com/Azure/azure-cli/issues/22796 and 26704).
var errUnlisted = errors.New("the Marketplace lists no such publisher, offer and SKU there; unless the plan is private or in preview, one of them is wrong")

func marketplaceImage(ctx context.Context, clients *armcompute.ClientFactory, location string, r reference) (Image, error) {
	client := clients.NewVirtualMachineImagesClient()
	list, err := client.List(ctx, location, r.publisher, r.offer, r.name, nil)
	if err != nil && !notFound(err) {
		return Image{}, err
	}
	var versions []string
	for _, listed := range list.VirtualMachineImageResourceArray {
		versions = append(versions, text(value(listed).Name))
	}
	if r.version == latest {
		if len(versions) == 0 {
			return Image{}, errUnlisted
		}
		r.version = slices.MaxFunc(versions, compareVersions)
	}
	found, err := client.Get(ctx, location, r.publisher, r.offer, r.name, r.version, nil)
	switch {
	case notFound(err) && len(versions) == 0:
		return Image{}, errUnlisted
	case notFound(err) && !slices.Contains(versions, r.version):
		return Image{Missing: missingVersion}, nil
	case err != nil:
		return Image{}, err
	}
	p := value(found.Properties)
	return Image{
		OSType: text(value(p.OSDiskImage).OperatingSystem), Plan: plan((*armcompute.ImagePurchasePlan)(p.Plan)),
		Generation: text(p.HyperVGeneration), Architecture: text(p.Architecture),
	}, nil
}

// compareVersions orders Marketplace versions such as 24.04.202501010, whose leading zeros semver refuses.
func compareVersions(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		x, _ := strconv.ParseUint(a, 10, 64)
		y, _ := strconv.ParseUint(b, 10, 64)
		return cmp.Compare(x, y)
	})
}

func plan(p *armcompute.ImagePurchasePlan) *Plan {
	if text(value(p).Name) == "" {
		return nil
	}
	return &Plan{Publisher: text(p.Publisher), Product: text(p.Product), Name: text(p.Name)}
}

// value reads one of the SDK's optional fields.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func text[T ~string](p *T) string { return string(value(p)) }
