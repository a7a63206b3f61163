"""What every Label Studio that we start is told, unless its environment says otherwise."""

_USUAL = {
    "DEBUG": "false",
    # A page that somebody opened and left goes to the next person after an hour, not a day.
    "TASK_LOCK_TTL": "3600",
    "CORS_ALLOW_ALL_ORIGINS": "false",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    # Both guards refuse a backend on loopback or in the same network. Only the owner can add one.
    "ML_BLOCK_LOCAL_IP": "false",
    "SSRF_PROTECTION_ENABLED": "false",
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}
ENVIRONMENT = {f"LABEL_STUDIO_{name}": value for name, value in _USUAL.items()}
