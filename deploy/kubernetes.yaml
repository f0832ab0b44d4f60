# Before applying: set the image, --public-address, the memory and the storage.
apiVersion: v1
kind: Service
metadata:
  name: bloomlink-linker
spec:
  selector:
    app.kubernetes.io/name: bloomlink-linker
  ports:
    - name: grpc
      port: 7443
      targetPort: grpc
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: bloomlink-linker
spec:
  replicas: 1 # a state folder has one server
  serviceName: bloomlink-linker
  selector:
    matchLabels:
      app.kubernetes.io/name: bloomlink-linker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bloomlink-linker
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or every start would open the keys to the group
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: linker
          image: bloomlink:0.2.0
          command: [linker, serve]
          args:
            - --listen=0.0.0.0:7443
            - --public-address=bloomlink-linker:7443
            - --metrics=0.0.0.0:9090
            - --jobs=1
            - --threads=2
          env:
            - name: POLARS_MAX_THREADS
              value: "2"
          ports:
            - name: grpc
              containerPort: 7443
            - name: metrics
              containerPort: 9090
          # The kubelet's own gRPC probe does not speak TLS.
          startupProbe:
            exec:
              command: [linker, health]
            periodSeconds: 5
            timeoutSeconds: 15
            failureThreshold: 60
          readinessProbe:
            exec:
              command: [linker, health]
            periodSeconds: 30
            timeoutSeconds: 15
          livenessProbe:
            exec:
              command: [linker, health]
            periodSeconds: 60
            timeoutSeconds: 30
            failureThreshold: 5
          resources:
            requests:
              cpu: "2"
              memory: 8Gi
            limits:
              memory: 8Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: state
              mountPath: /var/lib/bloomlink
            - name: scratch
              mountPath: /tmp
      volumes:
        - name: scratch
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 50Gi
