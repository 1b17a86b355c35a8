apiVersion: v2
name: clarigate
description: A gateway that holds back tool calls with invented arguments and asks one question instead
type: application
version: 0.1.0
appVersion: "0.1.0"
# The preStop sleep action needs it, since the image has no shell.
kubeVersion: ">=1.30.0-0"
