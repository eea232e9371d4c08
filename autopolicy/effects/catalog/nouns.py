"""The words that may stand before a large CLI's verb.

Any other may be a verb that we do not know, and the `list` or `logs` after it only the name of what it acts on.
"""

from __future__ import annotations

from autopolicy.lazy_pattern import lazy_pattern

_NOUNS = frozenset(
    """
    access account acl action active address agent aggregate ai alert alias api app appengine artifact asset auth
    autoscaler backend background backup balancer bigtable blob block board box branch bucket build builder cache
    catalog cdn cert certificate channel chart class client cloud cluster compute composite config configmap connector
    console consumer container context control cosmos cron custom dag dashboard data database dataflow dataproc dataset
    db deploy device dir disk dns docker domain droplet edge endpoint engine env event exchange feature file filestore
    firestore firewall flavor floating folder gateway git global group health helm helmrelease hook host http
    hypervisor iam image index info ingress instance integration inventory ip issue job kafka key keypair keyring
    keyvault kubeconfig kubernetes kv label lambda lease link load loadbalancer local log machine managed member
    memcache metadata metric milestone model monitor namespace net network node nodebalancer nodegroup nodepool object
    oci operator org package page partition password peer pg pipeline pipelinerun plan platform plugin pod policy pool
    port pr primary private profile proj project provider proxy pubsub pull queue quota record recordset region
    registry remote replica repo repository request reserved resource role route router rule run runner runtime
    schedule scheduler schema scope secret server service set site size snapshot source space spanner sprint sql ssh
    ssl stack state storage store stream subnet system table tag target task taskrun team template tenant token topic
    trace traffic trigger tunnel type url user variable vectorize vm volume vpc vpn warehouse web webhook worker
    workflow workload workspace zone
    """.split()
)
# A plural, an ending that only nouns have, or a product's name such as `d1`.
_NOUN_FORM = lazy_pattern(
    r"[a-z]+(?:[^su]s|[st]ion|ity|ing|[ae]nce)|(?:deploy|environ|attach|assign|manage)ment|[a-z]+\d"
)
_VERBS_OF_THAT_FORM = lazy_pattern(r".*(?:provision|commission|balance|ping|transition)")


def is_noun(word: str) -> bool:
    return word in _NOUNS or (_NOUN_FORM.fullmatch(word) is not None and _VERBS_OF_THAT_FORM.fullmatch(word) is None)
