# METADATA
# title: The image does not exist in the region
# description: >-
#   Azure does not find the image, or the version has not been replicated to the region. For the default image, CAPZ
#   finds none for the Kubernetes version and says so only in its log.
# related_resources:
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/5348
# - https://github.com/kubernetes-sigs/cluster-api-provider-azure/issues/2375
# custom:
#   order: 180
#   rules: [image-unavailable, image-not-found, image-retired-marketplace, image-ref-malformed]
#   symptoms:
#   - GalleryImageNotFound
#   - PlatformImageNotFound
#   - no VM image found
#   - The platform image '…' is not available
#   - The gallery image … is not available
#   fix: >-
#     replicate the image version to the region, or choose another image or Kubernetes version
package causes["image-missing"]

import data.diagnosis

codes := {"GalleryImageNotFound", "PlatformImageNotFound", "ImageNotFound"}

sentences := `no VM image found|(platform|gallery) image \S+ is not available`

findings contains {"signal": signal, "message": message} if {
	some signal in diagnosis.told_by(codes, sentences)
	message := sprintf("The image is not available in %s.", [replace(diagnosis.region, "<region>", "the region")])
}
