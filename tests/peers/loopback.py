"""Serves an ASGI app on a free loopback port, and prints where."""

import socket

import uvicorn


def serve(app_at):
    """`app_at` takes the server's URL and gives the app."""
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    config = uvicorn.Config(app_at(url), log_level="warning")
    config.load()
    print("Listening on", url, flush=True)
    uvicorn.Server(config).run(sockets=[listener])
