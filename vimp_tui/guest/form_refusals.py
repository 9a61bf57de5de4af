"""The error that tells the user why a host refused the entry form."""

from vimp_tui.errors import JoinError, UsageError, VimpError
from vimp_tui.guest.guest import Guest
from vimp_tui.lobby.token_claims import read_claims
from vimp_tui.protocol.form import NAME_RULE, Refusal


def explain(refusal: Refusal, guest: Guest) -> VimpError:
    token = guest.token
    if refusal.name == "name":
        name = guest.submitted.get("name")
        return UsageError(f"the host refused the name {name!r}; {NAME_RULE}", "name")
    if refusal.name != "token":
        return UsageError(f"the host refused the form: {refusal.name} is {refusal.error}", "form")
    if token is None:
        problem = "this lobby needs a token"
    elif read_claims(token).expired:
        problem = "the token has expired"
    else:
        problem = "the token is not valid"
    return JoinError(f"{problem}; run `vimp-tui login`, or pass --token or --dev-login", "token")
