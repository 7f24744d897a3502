// Package azuretest is a small Azure for tests, made of the SDK's own fake servers. Nothing leaves the process.
package azuretest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5/fake"
)

// Image is served under its name as a gallery, community gallery and managed image, and as a Marketplace SKU.
type Image struct {
	Windows, Specialized, Gen2 bool
	// Plan names the purchase plan, if there is one.
	Plan string
	// Versions holds the regions of each version, by display name.
	Versions map[string][]string
	// Excluded is every version's excludeFromLatest, and ExcludedIn that of the regions that have their own.
	Excluded   bool
	ExcludedIn map[string]*bool
}

// Azure is a transport for the SDK's clients. Lists come one item to a page.
type Azure struct {
	servers *fake.ServerFactoryTransport

	mu     sync.Mutex
	images map[string]Image
	calls  []*http.Request
	fault  func(*http.Request) (*http.Response, error)
}

// Do implements policy.Transporter.
func (a *Azure) Do(request *http.Request) (*http.Response, error) {
	a.mu.Lock()
	a.calls = append(a.calls, request)
	fault := a.fault
	a.mu.Unlock()
	if fault != nil {
		if response, err := fault(request); response != nil || err != nil {
			return response, err
		}
	}
	return a.servers.Do(request)
}

// Publish adds or replaces an image.
func (a *Azure) Publish(name string, image Image) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.images[name] = image
}

// Calls returns the method and URL of every call so far that holds the text.
func (a *Azure) Calls(text string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var calls []string
	for _, request := range a.calls {
		if call := request.Method + " " + request.URL.String(); strings.Contains(call, text) {
			calls = append(calls, call)
		}
	}
	return calls
}

// Fail puts a fault before the servers. A fault that returns nothing lets the call through, and nil removes it.
func (a *Azure) Fail(fault func(*http.Request) (*http.Response, error)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fault = fault
}

// Hang is the fault of never answering.
func Hang(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

// Refuse is the fault of answering every call with an error.
func Refuse(status int, code, retryAfter string) func(*http.Request) (*http.Response, error) {
	return func(request *http.Request) (*http.Response, error) {
		header := http.Header{"X-Ms-Error-Code": {code}, "Retry-After": {retryAfter}}
		return &http.Response{StatusCode: status, Header: header, Body: http.NoBody, Request: request}, nil
	}
}

// Size describes a size in zones 1 to 3 of a region. Capabilities are written "name=value".
func Size(name, location string, capabilities ...string) *arm.ResourceSKU {
	sku := &arm.ResourceSKU{
		Name: &name, ResourceType: new("virtualMachines"),
		LocationInfo: []*arm.ResourceSKULocationInfo{{Location: &location, Zones: []*string{new("3"), new("1"), new("2")}}},
	}
	for _, capability := range capabilities {
		name, value, _ := strings.Cut(capability, "=")
		sku.Capabilities = append(sku.Capabilities, &arm.ResourceSKUCapabilities{Name: &name, Value: &value})
	}
	return sku
}

// New returns an Azure that offers the sizes, and has no image yet.
func New(sizes ...*arm.ResourceSKU) *Azure {
	a := &Azure{images: map[string]Image{}}
	servers := &fake.ServerFactory{}
	a.privateGalleries(servers)
	a.communityGalleries(servers)
	a.otherImages(servers)
	servers.ResourceSKUsServer.NewListPager = func(options *arm.ResourceSKUsClientListOptions) (pages azfake.PagerResponder[arm.ResourceSKUsClientListResponse]) {
		pages.AddPage(http.StatusOK, arm.ResourceSKUsClientListResponse{}, nil)
		for _, size := range sizes {
			if *options.Filter == "location eq '"+*size.LocationInfo[0].Location+"'" {
				pages.AddPage(http.StatusOK, arm.ResourceSKUsClientListResponse{ResourceSKUsResult: arm.ResourceSKUsResult{Value: []*arm.ResourceSKU{size}}}, nil)
			}
		}
		return pages
	}
	a.servers = fake.NewServerFactoryTransport(servers)
	return a
}

func (a *Azure) privateGalleries(s *fake.ServerFactory) {
	s.GalleryImagesServer.Get = func(_ context.Context, _, _, name string, _ *arm.GalleryImagesClientGetOptions) (azfake.Responder[arm.GalleryImagesClientGetResponse], azfake.ErrorResponder) {
		image, found := a.image(name)
		return answer(found, arm.GalleryImagesClientGetResponse{GalleryImage: arm.GalleryImage{Properties: &arm.GalleryImageProperties{
			OSType: image.osType(), OSState: image.osState(), HyperVGeneration: image.generation(), PurchasePlan: image.plan(), Architecture: new(arm.ArchitectureX64),
		}}})
	}
	s.GalleryImageVersionsServer.Get = func(_ context.Context, _, _, name, version string, _ *arm.GalleryImageVersionsClientGetOptions) (azfake.Responder[arm.GalleryImageVersionsClientGetResponse], azfake.ErrorResponder) {
		image, _ := a.image(name)
		return answer(image.Versions[version] != nil, arm.GalleryImageVersionsClientGetResponse{GalleryImageVersion: *image.version(version)})
	}
	s.GalleryImageVersionsServer.NewListByGalleryImagePager = func(_, _, name string, _ *arm.GalleryImageVersionsClientListByGalleryImageOptions) (pages azfake.PagerResponder[arm.GalleryImageVersionsClientListByGalleryImageResponse]) {
		image, _ := a.image(name)
		var page arm.GalleryImageVersionsClientListByGalleryImageResponse
		pages.AddPage(http.StatusOK, page, nil)
		for version := range image.Versions {
			page.Value = []*arm.GalleryImageVersion{image.version(version)}
			pages.AddPage(http.StatusOK, page, nil)
		}
		return pages
	}
}

func (a *Azure) communityGalleries(s *fake.ServerFactory) {
	s.CommunityGalleryImagesServer.Get = func(_ context.Context, _, _, name string, _ *arm.CommunityGalleryImagesClientGetOptions) (azfake.Responder[arm.CommunityGalleryImagesClientGetResponse], azfake.ErrorResponder) {
		image, found := a.image(name)
		return answer(found, arm.CommunityGalleryImagesClientGetResponse{CommunityGalleryImage: arm.CommunityGalleryImage{Properties: &arm.CommunityGalleryImageProperties{
			OSType: image.osType(), OSState: image.osState(), HyperVGeneration: image.generation(), PurchasePlan: image.plan(), Architecture: new(arm.ArchitectureX64),
		}}})
	}
	s.CommunityGalleryImageVersionsServer.Get = func(_ context.Context, location, _, name, version string, _ *arm.CommunityGalleryImageVersionsClientGetOptions) (azfake.Responder[arm.CommunityGalleryImageVersionsClientGetResponse], azfake.ErrorResponder) {
		image, _ := a.image(name)
		return answer(slices.Contains(image.in(location), version), arm.CommunityGalleryImageVersionsClientGetResponse{})
	}
	s.CommunityGalleryImageVersionsServer.NewListPager = func(location, _, name string, _ *arm.CommunityGalleryImageVersionsClientListOptions) (pages azfake.PagerResponder[arm.CommunityGalleryImageVersionsClientListResponse]) {
		image, _ := a.image(name)
		var page arm.CommunityGalleryImageVersionsClientListResponse
		pages.AddPage(http.StatusOK, page, nil)
		for _, version := range image.in(location) {
			page.Value = []*arm.CommunityGalleryImageVersion{{
				Name: &version, Properties: &arm.CommunityGalleryImageVersionProperties{ExcludeFromLatest: &image.Excluded},
			}}
			pages.AddPage(http.StatusOK, page, nil)
		}
		return pages
	}
}

func (a *Azure) otherImages(s *fake.ServerFactory) {
	s.ImagesServer.Get = func(_ context.Context, _, name string, _ *arm.ImagesClientGetOptions) (azfake.Responder[arm.ImagesClientGetResponse], azfake.ErrorResponder) {
		image, found := a.image(name)
		managed := arm.Image{Properties: &arm.ImageProperties{
			HyperVGeneration: (*arm.HyperVGenerationTypes)(image.generation()),
			StorageProfile:   &arm.ImageStorageProfile{OSDisk: &arm.ImageOSDisk{OSType: image.osType(), OSState: image.osState()}},
		}}
		for _, regions := range image.Versions {
			managed.Location = &regions[0]
		}
		return answer(found, arm.ImagesClientGetResponse{Image: managed})
	}
	s.VirtualMachineImagesServer.List = func(_ context.Context, location, _, _, sku string, _ *arm.VirtualMachineImagesClientListOptions) (azfake.Responder[arm.VirtualMachineImagesClientListResponse], azfake.ErrorResponder) {
		image, found := a.image(sku)
		var list arm.VirtualMachineImagesClientListResponse
		for _, version := range image.in(location) {
			list.VirtualMachineImageResourceArray = append(list.VirtualMachineImageResourceArray, &arm.VirtualMachineImageResource{Name: &version})
		}
		return answer(found, list)
	}
	s.VirtualMachineImagesServer.Get = func(_ context.Context, location, _, _, sku, version string, _ *arm.VirtualMachineImagesClientGetOptions) (azfake.Responder[arm.VirtualMachineImagesClientGetResponse], azfake.ErrorResponder) {
		image, _ := a.image(sku)
		return answer(slices.Contains(image.in(location), version), arm.VirtualMachineImagesClientGetResponse{VirtualMachineImage: arm.VirtualMachineImage{Properties: &arm.VirtualMachineImageProperties{
			OSDiskImage: &arm.OSDiskImage{OperatingSystem: image.osType()}, Plan: (*arm.PurchasePlan)(image.plan()),
			HyperVGeneration: (*arm.HyperVGenerationTypes)(image.generation()), Architecture: new(arm.ArchitectureTypesX64),
		}}})
	}
}

func answer[T any](found bool, body T) (response azfake.Responder[T], failure azfake.ErrorResponder) {
	if found {
		response.SetResponse(http.StatusOK, body, nil)
	} else {
		failure.SetResponseError(http.StatusNotFound, "NotFound")
	}
	return response, failure
}

func (a *Azure) image(name string) (Image, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	image, found := a.images[name]
	return image, found
}

// in returns the versions that a region has.
func (i Image) in(location string) []string {
	var versions []string
	for version, regions := range i.Versions {
		if slices.ContainsFunc(regions, func(name string) bool { return strings.EqualFold(strings.ReplaceAll(name, " ", ""), location) }) {
			versions = append(versions, version)
		}
	}
	return versions
}

func (i Image) version(name string) *arm.GalleryImageVersion {
	profile := &arm.GalleryImageVersionPublishingProfile{ExcludeFromLatest: &i.Excluded}
	for _, region := range i.Versions[name] {
		profile.TargetRegions = append(profile.TargetRegions, &arm.TargetRegion{Name: &region, ExcludeFromLatest: i.ExcludedIn[region]})
	}
	return &arm.GalleryImageVersion{Name: &name, Properties: &arm.GalleryImageVersionProperties{PublishingProfile: profile}}
}

func (i Image) osType() *arm.OperatingSystemTypes {
	return either(i.Windows, arm.OperatingSystemTypesWindows, arm.OperatingSystemTypesLinux)
}

func (i Image) osState() *arm.OperatingSystemStateTypes {
	return either(i.Specialized, arm.OperatingSystemStateTypesSpecialized, arm.OperatingSystemStateTypesGeneralized)
}

func (i Image) generation() *arm.HyperVGeneration {
	return either(i.Gen2, arm.HyperVGenerationV2, arm.HyperVGenerationV1)
}

func (i Image) plan() *arm.ImagePurchasePlan {
	if i.Plan == "" {
		return nil
	}
	return &arm.ImagePurchasePlan{Publisher: new("vendor"), Product: new("offer"), Name: &i.Plan}
}

func either[T any](first bool, a, b T) *T {
	if first {
		return &a
	}
	return &b
}
