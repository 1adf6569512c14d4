"""The examples that open each command's help. In this order they work in an empty folder."""

EXAMPLES = {
    "train": (
        "jaxgene train demo --out runs/demo",
        "jaxgene train --out runs/moon --gravity 1.6 --generations 60 --resume",
    ),
    "branch": ("jaxgene branch runs/demo@25 --out runs/slippery --friction 0.3",),
    "sweep": ("jaxgene sweep demo --vary elite=0,4 --seeds 0 1 2 --out runs/elite",),
    "learn": ("jaxgene learn buggy --opponents flail --out learned/buggy",),
    "fight": ("jaxgene fight runs/demo buggy", "jaxgene fight buggy hedgehog --game sumo"),
    "replay": (
        "jaxgene replay runs/demo dummy --out fight.html",
        "jaxgene replay runs/demo@25 --fight 3 --out fight.npz",
        "jaxgene replay runs/demo --lineage --out ancestors.html",
        "jaxgene replay fight.npz --out fight.png",
    ),
    "audit": ("jaxgene audit runs/demo",),
    "knockouts": ("jaxgene knockouts hedgehog dummy",),
    "tournament": ("jaxgene tournament runs/demo buggy hedgehog --out cup.html",),
    "show": ("jaxgene show runs/demo@25 --out champion.png",),
    "export": (
        "jaxgene export runs/demo --out champion.json",
        "jaxgene export runs/demo --table fights --out fights.csv",
    ),
    "report": ("jaxgene report runs/demo",),
    "studio": ("jaxgene studio runs",),
    "status": ("jaxgene status runs/demo",),
    "verify": ("jaxgene verify runs/demo",),
    "doctor": ("jaxgene doctor",),
    "list": ("jaxgene list",),
}
