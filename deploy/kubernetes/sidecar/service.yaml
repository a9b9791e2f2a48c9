# Gives the agents of one Deployment a name, for `clrprobe --agent`. It is no part of the component:
# make a copy for each Deployment, with the labels of its pods.
apiVersion: v1
kind: Service
metadata:
  name: shop-clrprobe # The agents' certificate must hold this name.
spec:
  clusterIP: None # Headless, so the name has the address of every pod.
  publishNotReadyAddresses: true # A replica that is not ready may be the one to look at.
  selector: {app: shop}
  ports:
    - {name: clrprobe, port: 52380}
