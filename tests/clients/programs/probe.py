"""probe.py CLIENT URL...: requests each URL, and prints the roots that the client has loaded, if it can tell."""

import sys
from urllib.parse import urlsplit


def print_roots(context):
    for root in context.get_ca_certs():
        print("root:", root["subject"])


def with_urllib():
    import ssl
    import urllib.request

    print_roots(ssl.create_default_context())
    return lambda url: urllib.request.urlopen(url).read()


def with_requests():
    import requests

    return requests.get


def with_httpx():
    import httpx

    print_roots(httpx.create_ssl_context())
    return httpx.Client().get


def with_boto3():
    import boto3
    from botocore.config import Config

    session = boto3.Session("test", "test", region_name="test")
    config = Config(retries={"total_max_attempts": 1})
    return lambda url: session.client("sts", endpoint_url=url, config=config).get_caller_identity()


def with_grpcio():
    import grpc

    def call(url):
        parts = urlsplit(url)
        with grpc.secure_channel(parts.netloc, grpc.ssl_channel_credentials()) as channel:
            channel.unary_unary(f"{parts.path}/Call")(b"")

    return call


request = globals()[f"with_{sys.argv[1]}"]()
for url in sys.argv[2:]:
    try:
        request(url)
    except Exception as error:
        print("failed:", url, repr(error), file=sys.stderr)
