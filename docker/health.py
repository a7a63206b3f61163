"""Exits with 0 if the server in this container answers: the backend, or Label Studio with HEALTH_PORT=8080."""

import os

import requests

session = requests.Session()
session.trust_env = False
if user := os.environ.get("SHERDLAB_BACKEND_USER"):
    session.auth = user, os.environ["SHERDLAB_BACKEND_PASSWORD"]
session.get(f"http://127.0.0.1:{os.environ.get('HEALTH_PORT', 9090)}/health", timeout=10).raise_for_status()
