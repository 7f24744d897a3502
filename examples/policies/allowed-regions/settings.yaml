rules:
  allowed-regions:
    params: {regions: [northeurope, westeurope]}
