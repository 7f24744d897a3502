rules:
  allowed-vm-sizes:
    params: {sizes: ["Standard_D*s_v5", "Standard_E*s_v5"]}
