import requests


def status(url):
    return requests.get(url, timeout=30).status_code
