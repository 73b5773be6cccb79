apiVersion: example.com/v1
kind: "MyKind"
metadata: {namespace: default, name: sample}
spec:
  message: Hello
