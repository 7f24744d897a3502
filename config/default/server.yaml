apiVersion: apps/v1
kind: Deployment
metadata:
  name: capz-guard
  namespace: capz-guard-system
  labels:
    app.kubernetes.io/name: capz-guard
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: capz-guard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: capz-guard
    spec:
      serviceAccountName: capz-guard
      terminationGracePeriodSeconds: 40
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: capz-guard
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: capz-guard
          # No image is published: docs/install.md shows how to push one and name it here.
          image: capz-guard:dev
          args:
            - serve
            - --settings=/etc/capz-guard/settings.yaml
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 3
          # No limits: memory grows with the fleet, and a limit would stop both replicas at the same size.
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /etc/capz-guard
              readOnly: true
      volumes:
        - name: settings
          configMap:
            name: capz-guard-settings
            # Without it a replica starts, stays unready and says why.
            optional: true
---
apiVersion: v1
kind: Service
metadata:
  name: capz-guard
  namespace: capz-guard-system
  labels:
    app.kubernetes.io/name: capz-guard
spec:
  selector:
    app.kubernetes.io/name: capz-guard
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: capz-guard
  namespace: capz-guard-system
  labels:
    app.kubernetes.io/name: capz-guard
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: capz-guard
