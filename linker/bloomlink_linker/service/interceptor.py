"""The gRPC interceptor: it checks tokens and quotas, and turns errors into status codes."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from bloomlink_common.channel import grpc
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import FINAL_KEY, PARTY_KEY, PROJECT_KEY, RETRY_KEY, TOKEN_KEY
from bloomlink_linker.service import audit, telemetry, tokens
from bloomlink_linker.service.admission import Admission, Busy, Rate, Stream
from bloomlink_linker.service.intake import WrongPhase
from bloomlink_linker.service.state import State, is_disk_full
from bloomlink_linker.service.tokens import Caller, Unauthenticated

HEALTH_CHECK = "/grpc.health.v1.Health/Check"

_Code = grpc.StatusCode
_CODES = {
    Unauthenticated: _Code.UNAUTHENTICATED,
    Busy: _Code.RESOURCE_EXHAUSTED,
    WrongPhase: _Code.FAILED_PRECONDITION,
}


def caller_of(context: grpc.ServicerContext) -> Caller:
    """Who the call claims to come from."""
    claims = {key: str(value) for key, value in context.invocation_metadata()}
    token = claims.get(TOKEN_KEY, "").removeprefix("Bearer ")
    return Caller(claims.get(PROJECT_KEY, ""), claims.get(PARTY_KEY, ""), tokens.hash_token(token))


class Interceptor(grpc.ServerInterceptor):
    """Serves every method as a stream both ways, which looks the same on the wire.

    gRPC would otherwise hold a thread for a request that never comes, before any check of ours.
    """

    def __init__(self, state: State, admission: Admission) -> None:
        self._state = state
        self._admission = admission
        self._audited_refusals = Rate(5)  # so that a flood of refusals cannot fill the disk

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], details: Any
    ) -> Any:
        handler = continuation(details)
        if handler is None:
            return None
        return grpc.stream_stream_rpc_method_handler(
            lambda requests, context: self._serve(details.method, handler, requests, context),
            handler.request_deserializer,
            handler.response_serializer,
        )

    def _serve(
        self, method: str, handler: Any, requests: Iterator[Any], context: grpc.ServicerContext
    ) -> Iterator[Any]:
        name = method.rpartition("/")[2]
        caller, code = None, _Code.CANCELLED
        stream = Stream(context.cancel)
        try:
            if method != HEALTH_CHECK:
                tokens.project_of(self._state, claimed := caller_of(context))
                caller = claimed
            with self._admission.admitted(caller, stream):
                for response in _respond(handler, _awaited(requests, stream), context):
                    with stream.awaiting_client():
                        yield response
            code = _Code.OK
        except grpc.RpcError:
            return  # the client has gone
        except Exception as error:
            code, message = _explain(error)
            self._refuse(name, caller, context, code, message, retry=isinstance(error, Busy))
        finally:
            telemetry.CALLS.labels(name, code.name).inc()

    def _refuse(
        self,
        method: str,
        caller: Caller | None,
        context: grpc.ServicerContext,
        code: grpc.StatusCode,
        message: str,
        *,
        retry: bool,
    ) -> NoReturn:
        if self._audited_refusals.allows():
            # A stranger's claims are left out: they could be anything, even a token.
            project, party = (caller.project, caller.party) if caller else (None, None)
            facts = {"method": method, "code": code.name, "peer": context.peer(), "reason": message}
            audit.note(self._state, "call_refused", project, party=party, **facts)
        context.set_trailing_metadata(((RETRY_KEY if retry else FINAL_KEY, "1"),))
        context.abort(code, message)


def _awaited(requests: Iterator[Any], stream: Stream) -> Iterator[Any]:
    while True:
        with stream.awaiting_client():
            request = next(requests, None)
        if request is None:
            return
        yield request


def _respond(handler: Any, requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
    method = (
        handler.unary_unary or handler.unary_stream or handler.stream_unary or handler.stream_stream
    )
    request = requests if handler.request_streaming else next(requests, None)
    if request is None:
        raise BloomlinkError("The call carried no request.")
    answer = method(request, context)
    return iter(answer if handler.response_streaming else [answer])


def _explain(error: Exception) -> tuple[grpc.StatusCode, str]:
    if isinstance(error, BloomlinkError):
        return _CODES.get(type(error), _Code.INVALID_ARGUMENT), str(error)
    if is_disk_full(error):
        return _Code.RESOURCE_EXHAUSTED, (
            "The linker's disk is full, and nothing was changed. Tell its operator, and try again."
        )
    audit.log.error("call_failed", exc_info=error)
    return _Code.INTERNAL, "The linker failed. Try again, and tell its operator if it persists."
