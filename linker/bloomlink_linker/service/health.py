"""Asking the server of a state folder whether it is healthy."""

from pathlib import Path

from bloomlink_common.channel import Route, grpc, open_channel  # first: it configures gRPC

# isort: split
from grpc_health.v1 import health_pb2, health_pb2_grpc

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service.endpoint import ANY_HOST, await_endpoint, split_address


def check_health(folder: Path, route: Route) -> str:
    """Make a real health check over TLS, and return the address that answered."""
    _, endpoint = await_endpoint(folder)
    host, port = split_address(endpoint.listen)
    address = f"{ANY_HOST.get(host, host)}:{port}"
    with open_channel(address, endpoint.trust_root, route, endpoint.address) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        try:
            answer = check(health_pb2.HealthCheckRequest(), timeout=3, wait_for_ready=True)
            if answer.status == health_pb2.HealthCheckResponse.SERVING:
                return address
        except grpc.RpcError:
            pass
    raise BloomlinkError(
        f"No linker is serving on {address}. Start `linker serve`; "
        "or, if it demands a client certificate, pass --certificate and --key."
    )
