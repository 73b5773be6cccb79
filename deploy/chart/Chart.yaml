apiVersion: v2
name: reckon
description: A Kubernetes operator that can show why it made every write
version: 0.1.0
appVersion: 0.1.0
