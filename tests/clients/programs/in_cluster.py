"""in_cluster.py URL: calls the API server as programs in a pod do, and then the URL. Prints the outcomes as JSON."""

import json
import os
import sys
from pathlib import Path

import kubernetes
import pykube
import requests

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
NAMESPACE = (ACCOUNT / "namespace").read_text()


def with_kubernetes():
    kubernetes.config.load_incluster_config()
    return kubernetes.client.CoreV1Api().read_namespaced_config_map("greeting", NAMESPACE).data["text"]


def with_pykube():
    client = pykube.HTTPClient(pykube.KubeConfig.from_service_account())
    return pykube.ConfigMap.objects(client, NAMESPACE).get_by_name("greeting").obj["data"]["text"]


def with_session():
    session = requests.Session()
    session.verify = str(ACCOUNT / "ca.crt")
    session.headers["Authorization"] = f"Bearer {(ACCOUNT / 'token').read_text()}"
    server = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}:{os.environ['KUBERNETES_SERVICE_PORT']}"
    return session.get(f"{server}/api/v1/namespaces/{NAMESPACE}/configmaps/greeting").json()["data"]["text"]


def outcome(call):
    try:
        return call()
    except Exception as error:
        return "untrusted" if "CERTIFICATE_VERIFY_FAILED" in str(error) else repr(error)


calls = {
    "kubernetes": with_kubernetes,
    "pykube": with_pykube,
    "session": with_session,
    "privateSite": lambda: requests.get(sys.argv[1]).text,
}
print(json.dumps({name: outcome(call) for name, call in calls.items()}))
