from card_experiments.arena.entries import Entry
from card_experiments.arena.match import Match
from card_experiments.evaluation.habits import decisions_in


def decisions_of(rules, agent, opponent, deals):
    entries = [Entry.of_agent(one, rules) for one in (agent, opponent)]
    match = Match.of_meetings(rules, 0, deals, entries, logged=deals)
    return decisions_in(match, match.play(range(deals)))
