apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: ada}
data: {name: Ada}
