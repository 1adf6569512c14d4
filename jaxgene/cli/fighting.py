"""`jaxgene fight`, `replay`, `audit`, `knockouts` and `tournament`."""

from argparse import Namespace
from typing import Any

from jaxgene.cli import flags
from jaxgene.cli.flags import add_flag
from jaxgene.core.errors import one_line
from jaxgene.settings import MAX_FIGHTS

_STARTS = ("starts", "any_bearing", "seed")


def _add_start_flags(parser: flags.Parser) -> None:
    add_flag(parser, "--any-bearing", "Start each creature facing a random way.", False)
    add_flag(parser, "--seed", "Chooses the random starts.", 0)


def _add_role(parser: flags.Parser) -> None:
    add_flag(
        parser,
        "--role",
        "A's role in chase: predator or prey. Default: the one that it evolved for.",
    )


def _say(*lines: object) -> None:
    flags.say("\n".join(filter(None, map(str, lines))))


def note_on_repeats(asked: int, counted: int) -> str:
    which = "count, one from each seat" if counted > 1 else "counts"
    note = f"Without jitter the starts repeat, so {counted} of the {asked} {which}."
    return note * (counted < asked)


def define_fight(parser: flags.Parser) -> None:
    flags.add_creature(parser, "a")
    flags.add_creature(parser, "b", "Its opponent. The game walk needs none.", nargs="?")
    add_flag(
        parser, "--starts", "How many fights, each from its own start.", 16, type=flags.count(10**6)
    )
    _add_start_flags(parser)
    _add_role(parser)
    flags.add_fighting(parser)


def run_fight(arguments: Namespace) -> None:
    from jaxgene.api.fighting import fight

    score = fight(arguments.a, arguments.b, **flags.keywords(arguments, *_STARTS, "role"))
    if arguments.json:
        flags.print_json(score)
    elif arguments.b is None:
        _say(
            f"{arguments.a} scores a mean of {score.mean_fitness:.2f} {score.unit} in "
            f"{score.mean_seconds:.1f} s, over {score.starts} starts, of which {score.invalid} are "
            "invalid.",
            score.arena,
        )
    else:
        _say(
            f"{arguments.a}{f' as the {score.role}' * bool(score.role)} against {arguments.b}: "
            f"{score.wins} won, {score.losses} lost, "
            f"{score.draws} drawn, {score.invalid} invalid. Mean fitness {score.mean_fitness:.1f} "
            f"to {score.opponent_mean_fitness:.1f}; a fight lasts {score.mean_seconds:.1f} s.",
            note_on_repeats(arguments.starts, score.starts),
            score.arena,
        )


def define_replay(parser: flags.Parser) -> None:
    flags.add_creature(parser, "a")
    flags.add_creature(
        parser,
        "b",
        "Its opponent. Leave it out in walk, with --fight, or if A is a saved .npz.",
        nargs="?",
    )
    flags.add_out(parser, "The file to write: .html, .mp4, .gif, .png or .npz.", required=True)
    add_flag(
        parser, "--fight", "Replay fight K of the generation that A names.", type=int, metavar="K"
    )
    add_flag(parser, "--lineage", "Show the ancestors of the run A, against B or dummy.", False)
    add_flag(parser, "--start", "Which fight of the series of `jaxgene fight`.", 0)
    add_flag(parser, "--size", "Pixels of a video or a frame. Default: 640x360")
    add_flag(parser, "--follow", "The camera stays with that creature.", metavar="a|b")
    add_flag(parser, "--no-captions", "Leave the words out of a video or a picture.", False)
    _add_start_flags(parser)
    _add_role(parser)
    flags.add_backend(parser)
    flags.add_rules(parser)


def run_replay(arguments: Namespace) -> None:
    from jaxgene import view
    from jaxgene.api.fighting import replay
    from jaxgene.core import outputs
    from jaxgene.view.trajectory import DEFAULT_SIZE, ENDINGS, Trajectory

    outputs.check(arguments.out, arguments.overwrite, ENDINGS)
    size = view.parse_size(arguments.size) if arguments.size is not None else DEFAULT_SIZE
    names = ("start", "any_bearing", "seed", "fight", "role", "settings", "backend")
    if arguments.lineage:
        _replay_lineage(arguments, size)
        return
    if arguments.b is None and arguments.a.lower().endswith(".npz"):
        flags.warn_of_unused(arguments, names, "on a fight that is already recorded")
        trajectory = Trajectory.load(arguments.a)
    else:
        trajectory = replay(arguments.a, arguments.b, **flags.keywords(arguments, *names))
    trajectory.save(
        arguments.out,
        size=size,
        follow=arguments.follow,
        captions=not arguments.no_captions,
        overwrite=arguments.overwrite,
    )
    _say(f"{trajectory.summary}. Wrote {arguments.out}", trajectory.arena)


def _replay_lineage(arguments: Namespace, size: tuple[int, int]) -> None:
    from jaxgene.core import files, outputs
    from jaxgene.sim.engines import open_arena
    from jaxgene.store import names
    from jaxgene.store.match_setup import resolve_match
    from jaxgene.view import lineage

    unused = ("start", "any_bearing", "seed", "fight", "role", "follow", "no_captions")
    flags.warn_of_unused(arguments, unused, "with --lineage")
    ending, (run, generation) = (
        files.ending(arguments.out, lineage.ENDINGS),
        names.find_generation(arguments.a),
    )
    pair = [run.champion(generation), arguments.b or "dummy"]
    (_, opponent), settings, used = resolve_match(
        pair, arguments.settings, flags.changes(arguments)
    )
    arena = open_arena(settings.rules, arguments.backend)
    with outputs.creating(arguments.out, ending, arguments.overwrite) as draft:
        count = lineage.write_lineage(run, generation, arena, opponent, draft, ending, size)
    _say(f"Wrote {count} ancestors to {arguments.out}", used)


def define_audit(parser: flags.Parser) -> None:
    flags.add_creature(parser, "a")
    add_flag(parser, "--starts", "Fights for each check.", 32, type=flags.count(10_000))
    add_flag(parser, "--seed", "Chooses the random starts.", 0)
    add_flag(parser, "--brax", "Also show how it does in Brax, which takes a minute more.", False)
    _add_role(parser)
    flags.add_fighting(parser)


def run_audit(arguments: Namespace) -> None:
    from jaxgene.store.match_setup import resolve_match

    [creature], settings, arena = resolve_match(
        [arguments.a], arguments.settings, flags.changes(arguments)
    )
    from jaxgene.analysis.audit import PEERS, audit, describe

    findings = audit(
        creature,
        settings.rules,
        arguments.starts,
        arguments.seed,
        (*PEERS, *["brax"] * arguments.brax),
        backend=arguments.backend,
        role=arguments.role,
    )
    if arguments.json:
        flags.print_json(findings | {"arena": arena})
    else:
        _say(arena, note_on_repeats(arguments.starts, findings["starts"]), describe(findings))


def define_knockouts(parser: flags.Parser) -> None:
    flags.add_creature(parser, "a")
    add_flag(
        parser, "opponents", "Whom it fights. Default: dummy and eight stored champions.", nargs="*"
    )
    add_flag(parser, "--starts", "Fights against each opponent.", 4, type=flags.count(256))
    _add_role(parser)
    flags.add_fighting(parser)


def run_knockouts(arguments: Namespace) -> None:
    from jaxgene.api.fighting import knockouts
    from jaxgene.genome.creature import short
    from jaxgene.genome.reflexes import SIGNALS, by_name
    from jaxgene.phenotype.pack import packed
    from jaxgene.store.names import load

    options = flags.keywords(arguments, "starts", "role")
    found = knockouts(arguments.a, arguments.opponents or None, **options)
    spheres: list[dict[str, Any]] = [
        {"sphere": sphere, "worth": worth, "works": sphere in found.working_spheres}
        for sphere, worth in found.spheres.items()
    ]
    neurons: list[dict[str, Any]] = [
        {"sphere": at[0], "neuron": at[1], "worth": worth, "works": at in found.working_neurons}
        for at, worth in found.neurons.items()
    ]
    weights = (
        by_name(packed(load(arguments.a)).reflexes.sum(axis=0).tolist()) if found.reflexes else {}
    )
    reflexes: list[dict[str, Any]] = [
        {"reflex": name, "does": SIGNALS[name].words(weights.get(name, 0)), "worth": worth}
        | {"works": name in found.working_reflexes}
        for name, worth in found.reflexes.items()
    ]
    if arguments.json:
        about = {"conclusive": found.conclusive, "starts": found.starts, "arena": found.arena}
        flags.print_json({"spheres": spheres, "neurons": neurons, "reflexes": reflexes} | about)
        return
    _say(found.arena, note_on_repeats(arguments.starts, found.starts))
    unit = "Metres" if found.arena and found.arena.rules.get("game") == "walk" else "Points"
    print(f"{unit} that it loses in a fight without each part; * is beyond chance.")
    for row in (*spheres, *neurons):
        neuron = f", neuron {short(row['neuron'])}" if "neuron" in row else ""
        print(f"{row['worth']:7.1f} {' *'[row['works']]} sphere {row['sphere']}{neuron}")
    for row in reflexes:
        print(f"{row['worth']:7.1f} {' *'[row['works']]} reflex {row['reflex']}: {row['does']}")
    brain = [f"{len(found.working_neurons)} of {len(neurons)} live neurons"] * bool(
        neurons or not reflexes
    )
    brain += [f"{len(found.working_reflexes)} of {len(reflexes)} reflexes"] * bool(reflexes)
    if not found.conclusive:
        print(
            "These fights cannot tell which parts work: none was decided, and no knockout lowered "
            "the score of the draws beyond chance. Name a weaker opponent, or raise "
            "--fight-seconds."
        )
        return
    print(
        f"Working: {len(found.working_spheres)} of {len(spheres)} spheres besides the root, and "
        f"{' and '.join(brain)}."
    )


def define_tournament(parser: flags.Parser) -> None:
    add_flag(
        parser,
        "entries",
        "A creature, or a folder of creature files and runs.",
        nargs="+",
        metavar="ENTRY",
    )
    add_flag(parser, "--starts", "Fights for each two entries.", 8, type=flags.count(MAX_FIGHTS))
    flags.add_out(parser, "Also write the results as a web page, .html.")
    _add_start_flags(parser)
    flags.add_fighting(parser)


def run_tournament(arguments: Namespace) -> None:
    from jaxgene.api.tournaments import tournament
    from jaxgene.core import outputs

    if arguments.out:
        outputs.check(arguments.out, arguments.overwrite, (".html",))
    held = tournament(arguments.entries, **flags.keywords(arguments, *_STARTS))
    for entry in held.skipped:
        flags.say("Skipped {name}: {reason}".format(**entry), aside=True)
    if arguments.json:
        found = {name: getattr(held, name) for name in ("standings", "skipped", "starts")}
        tables = {"wins": held.wins.tolist(), "tie_breaks": held.tie_breaks.tolist()}
        flags.print_json(found | tables | {"ranking": held.ranking, "arena": held.arena})
    elif (game := held.simulator.rules.game).solo:
        print(f"Rank  {f'Mean, {game.unit}':>10}  Entry")
        for row in held.standings:
            print(one_line("{rank:4}  {mean_fitness:10.2f}  {name}".format(**row)))
        _say(*held.ranking, held.arena)
    else:
        print("Rank   Wins  Draws Losses  Tie-breaks  Points  Rating  Entry")
        line = "{rank:4} {wins:6} {draws:6} {losses:6} {ties:>11} {points:7.1f} {rating:7}  {name}"
        for row in held.standings:
            ties = "{tie_breaks_won}-{tie_breaks_lost}".format(**row)
            print(
                one_line(line.format(**row, ties=ties)) + " (never attacks)" * (not row["attacks"])
            )
        _say(*held.ranking, note_on_repeats(arguments.starts, held.starts), held.arena)
    if arguments.out:
        held.save(arguments.out, overwrite=arguments.overwrite)
        flags.say(f"Open {arguments.out}", aside=True)
