apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "capz-guard.metadata" (list . "capz-guard" dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: capz-guard
  template:
    metadata:
      {{- $labels := dict "app.kubernetes.io/name" "capz-guard" }}
      {{- if .Values.azureClientID }}
      {{- $_ := set $labels "azure.workload.identity/use" "true" }}
      {{- end }}
      labels: {{ merge $labels (.Values.podLabels | default dict) (.Values.commonLabels | default dict) | toJson }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: capz-guard
      terminationGracePeriodSeconds: 40
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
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
          image: {{ quote .Values.image }}
          args:
            - serve
            - --settings=/etc/capz-guard/settings.yaml
            {{- if .Values.certManager }}
            - --cert-dir=/etc/capz-guard-tls
            {{- end }}
            {{- if .Values.readSecrets }}
            - --read-secrets
            {{- end }}
            {{- if .Values.azureClientID }}
            - --azure
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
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
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /etc/capz-guard
              readOnly: true
            {{- if .Values.certManager }}
            - {name: tls, mountPath: /etc/capz-guard-tls, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: capz-guard-settings
            optional: true
        {{- if .Values.certManager }}
        - {name: tls, secret: {secretName: capz-guard-serving}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "capz-guard.metadata" (list . "capz-guard" dict) | nindent 2 }}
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
  {{- include "capz-guard.metadata" (list . "capz-guard" dict) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: capz-guard
