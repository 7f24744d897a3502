# The images that CAPZ boots when a VM names none.
# Source: CAPZ v1.26.0, azure/defaults.go and azure/services/virtualmachineimages/images.go.
gallery: ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019
defaults:
  Linux: capi-ubun2-2404
  Windows: capi-win-2022-containerd
# The Kubernetes versions that CAPZ still takes from the Marketplace, and the image version of each.
retired:
  Linux:
    offer: cncf-upstream:capi:ubuntu-2204-gen1
    versions:
      1.27.14: 127.14.20240517
      1.27.15: 127.15.20240612
      1.27.16: 127.16.20240717
      1.28.1: 128.1.20230829
      1.28.2: 128.2.20230918
      1.28.3: 128.3.20231023
      1.28.4: 128.4.20231130
      1.28.5: 128.5.20240102
      1.28.6: 128.6.20240201
      1.28.7: 128.7.20240223
      1.28.8: 128.8.20240327
      1.28.9: 128.9.20240418
      1.28.10: 128.10.20240517
      1.28.11: 128.11.20240612
      1.28.12: 128.12.20240717
      1.29.1: 129.1.20240206
      1.29.2: 129.2.20240223
      1.29.3: 129.3.20240327
      1.29.4: 129.4.20240418
      1.29.5: 129.5.20240517
      1.29.6: 129.6.20240612
      1.29.7: 129.7.20240717
      1.30.0: 130.0.20240506
      1.30.1: 130.1.20240517
      1.30.2: 130.2.20240612
      1.30.3: 130.3.20240717
  Windows:
    offer: cncf-upstream:capi-windows:windows-2019-containerd-gen1
    versions:
      1.27.14: 127.14.20240515
      1.28.1: 128.1.20230830
      1.28.2: 128.2.20230918
      1.28.3: 128.3.20231023
      1.28.4: 128.4.20231122
      1.28.5: 128.5.20240102
      1.28.6: 128.6.20240201
      1.28.7: 128.7.20240223
      1.28.8: 128.8.20240327
      1.28.9: 128.9.20240418
      1.28.10: 128.10.20240515
      1.28.11: 128.11.20240612
      1.28.12: 128.12.20240717
      1.29.1: 129.1.20240201
      1.29.2: 129.2.20240223
      1.29.3: 129.3.20240327
      1.29.4: 129.4.20240418
      1.29.5: 129.5.20240515
      1.29.6: 129.6.20240612
      1.29.7: 129.7.20240717
      1.30.0: 130.0.20240418
      1.30.1: 130.1.20240515
      1.30.2: 130.2.20240612
      1.30.3: 130.3.20240717
# The regions that the gallery is replicated to, as of CAPZ v1.26.0.
# Source: kubernetes-sigs/image-builder, .github/workflows/build-azure-sig.yaml.
regions: [australiaeast, canadacentral, eastus, eastus2, francecentral, germanywestcentral,
  northcentralus, northeurope, switzerlandnorth, uksouth, westeurope, westus2]
# Those that it was replicated to before, by the history of that workflow and of the pipeline that it replaced:
# eastus2euap from March 2025 (commit 7fe99e2c8) to March 2026 (23be41950).
former_regions: [eastus2euap]
# The operating system of well-known images: reference images by the start of their name, others by publisher.
reference_os: {capi-win-: Windows, capi-ubun: Linux, capi-azurelinux: Linux}
publisher_os: {microsoftwindowsserver: Windows, canonical: Linux, kinvolk: Linux}
