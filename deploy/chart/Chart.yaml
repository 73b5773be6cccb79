apiVersion: v2
name: reckon
description: A Kubernetes operator that can show why it made every write
version: 0.2.0
appVersion: 0.2.0
