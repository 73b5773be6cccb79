apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: records.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Record, plural: records}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {text: {type: string}}}
            status:
              type: object
              properties: {storedGeneration: {type: integer}, repairedAt: {type: string}, error: {type: string}}
