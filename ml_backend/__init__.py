"""The server that Label Studio calls, the client that calls Label Studio, and the embedded one."""
