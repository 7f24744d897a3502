package render

// argoFinalizer has Argo CD delete what an Application deployed, when that goes.
const argoFinalizer = "resources-finalizer.argocd.argoproj.io"
