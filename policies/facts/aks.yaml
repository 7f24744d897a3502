# AKS's own limits. Source: MicrosoftDocs/azure-aks-docs at fb060abe6 (August 2026).
reserved_ranges: [169.254.0.0/16, 172.30.0.0/16, 172.31.0.0/16, 192.0.2.0/24]
# The docs say "smaller than /12", and Azure/acs-engine's validation takes a /12 itself.
largest_service_prefix: 12
max_pods: [10, 250]
reserved_labels: ^kubernetes\.(azure\.com|io)/
# The API versions in which CAPZ can read a ManagedCluster and its pools, the newest stable one first.
# Source: CAPZ v1.26.0, main.go.
aso_versions: [v1api20250801, v1api20240901, v20251002preview]
