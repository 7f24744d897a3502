rules:
  corporate-ca:
    params: {command: /opt/corp/install-ca.sh}
