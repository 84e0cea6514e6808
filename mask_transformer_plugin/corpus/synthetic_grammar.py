"""The words and sentence frames of the synthetic corpus."""

from typing import NamedTuple

STYLES = ("negative", "positive", "neutral")
Spot = dict[str, list[str]]  # for each style, the phrases that can stand in one place


class Thing(NamedTuple):
    noun: str
    number: str  # one, many or mass
    adjectives: Spot  # the first negative and the first positive one also read well after "wasn't"
    verbs: Spot


class Domain(NamedTuple):
    things: list[Thing]
    words: dict[str, list[str]]  # style-free slots
    frames: list[str]  # on top of the common ones


def _list(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split(",")]


def _spot(text: str) -> Spot:
    """Read `negative phrases | positive phrases | neutral phrases`."""
    return dict(zip(STYLES, map(_list, text.split("|")), strict=True))


def _things(table: str) -> list[Thing]:
    """Read entries of two lines: `nouns: adjectives`, then verbs. A * marks a plural, a ~ a mass noun."""
    lines, things = table.strip().splitlines(), []
    for head, verbs in zip(lines[::2], lines[1::2], strict=True):
        nouns, adjectives = head.split(":")
        for noun in _list(nouns):
            number = {"*": "many", "~": "mass"}.get(noun[-1], "one")
            things.append(Thing(noun.rstrip("*~"), number, _spot(adjectives), _spot(verbs)))
    return things


def _domain(things: str, frames: list[str], **words: str) -> Domain:
    return Domain(_things(things), {slot: _list(text) for slot, text in words.items()}, frames)


RESTAURANTS = _domain(
    """
    soup~, stew~, curry~: bland, cold, watery | tasty, hearty, delicious | ordinary, plain
        tasted awful, lacked flavor | tasted wonderful, smelled amazing | tasted okay, seemed normal
    steak, pork chop, roast chicken~: dry, tough, overcooked | tender, juicy, delicious | average, ordinary
        tasted burnt, came out raw | tasted superb, came out perfect | tasted okay, looked normal
    bread~, rolls*, croissant: stale, moldy, dry | fresh, fluffy, warm | plain, ordinary
        tasted old, smelled sour | tasted heavenly, smelled amazing | tasted okay, looked normal
    fries*, onion rings*, pizza: soggy, greasy, cold | crispy, golden, tasty | average, standard
        tasted burnt, looked disgusting | tasted fantastic, looked delicious | tasted okay, looked normal
    salad, vegetables*: wilted, limp, slimy | fresh, crisp, colorful | plain, basic
        tasted old, looked disgusting | tasted wonderful, looked lovely | tasted okay, seemed normal
    coffee~, espresso, tea~: bitter, weak, lukewarm | smooth, rich, fragrant | ordinary, standard
        tasted awful, smelled sour | tasted superb, smelled amazing | tasted okay, seemed normal
    """,
    [
        "The {person} brought {us} {described} {when}.",
        "{who} ordered the {thing}, and {it} {did}.",
        "{who} paid ${price} for {described}.",
        "After {count} minutes, the {person} brought {described}.",
        "The {thing} on the {meal} menu {state}.",
        "{who} had {described} for {meal} at the {venue}.",
    ],
    venue="diner, bistro, cafe, restaurant, pub, steakhouse",
    person="waiter, waitress, chef, owner, server, manager",
    task="took our order, served the table, explained the menu, handled the bill",
    visit="ate at, stopped at, had lunch at, booked a table at, tried",
    meal="lunch, dinner, brunch",
)

HOTELS = _domain(
    """
    room, suite: noisy, cramped, gloomy | quiet, spacious, cozy | standard, basic
        smelled musty, felt depressing | smelled fresh, felt luxurious | seemed normal, looked okay
    bed, mattress, pillows*: lumpy, hard, uncomfortable | comfortable, soft, plush | ordinary, standard
        felt terrible, sagged badly | felt wonderful, felt heavenly | felt okay, seemed normal
    bathroom, lobby, pool: dirty, filthy, grimy | clean, spotless, elegant | ordinary, average
        smelled awful, looked neglected | sparkled, looked beautiful | looked normal, seemed adequate
    towels*, sheets*: stained, scratchy, damp | clean, soft, fresh | plain, standard
        smelled musty, felt rough | smelled lovely, felt luxurious | felt okay, looked normal
    shower, heater, elevator: faulty, broken, rusty | reliable, modern, excellent | basic, ordinary
        never worked, kept failing | worked perfectly, never failed | worked as usual, seemed adequate
    """,
    [
        "The {venue} in {city} had {described}.",
        "{who} stayed {count} nights, and the {thing} {state}.",
        "For ${price} a night, {who} got {described}.",
        "When {who} checked in {when}, the {thing} {did}.",
        "The {thing} on the {floor} floor {state}.",
    ],
    venue="hotel, inn, motel, resort, hostel, lodge",
    person="receptionist, porter, concierge, housekeeper, manager",
    task="checked us in, handled the booking, answered the phone, explained the rules",
    visit="stayed at, spent a night at, checked into, booked",
    floor="first, second, third, fourth, top",
)

GADGETS = _domain(
    """
    battery: weak, unreliable, useless | reliable, powerful, durable | average, standard
        drained quickly, died early | lasted for days, charged quickly | worked as usual, seemed adequate
    screen, display: blurry, dim, grainy | sharp, bright, vivid | ordinary, average
        kept flickering, cracked easily | looked stunning, looked beautiful | looked okay, seemed adequate
    speakers*, microphone: tinny, muffled, harsh | clear, crisp, excellent | average, basic
        crackled, sounded awful | sounded fantastic, sounded superb | sounded okay, sounded normal
    software~, menus*: buggy, sluggish, confusing | intuitive, fast, responsive | basic, standard
        kept crashing, froze constantly | ran smoothly, never crashed | worked as usual, seemed normal
    charger, case, buttons*: flimsy, faulty, fragile | sturdy, solid, durable | plain, ordinary
        fell apart, broke immediately | held up well, never failed | felt okay, seemed adequate
    """,
    [
        "This {venue} comes with {described}.",
        "After {count} weeks with the {venue}, the {thing} {did}.",
        "{who} paid ${price} for the {venue}, and the {thing} {state}.",
        "The {thing} on {owner} {venue} {did}.",
        "{who} unboxed the {venue} {when} and {felt} the {thing}.",
    ],
    venue="phone, laptop, tablet, camera, smartwatch, console",
    person="technician, seller, support agent, sales assistant",
    task="handled the order, explained the settings, answered my email, explained the warranty",
    visit="bought, ordered, set up, tested, picked up",
)

FILMS = _domain(
    """
    plot, story, ending: predictable, dull, confusing | gripping, clever, moving | conventional, ordinary
        dragged, made no sense | worked brilliantly, felt fresh | seemed okay, felt familiar
    acting~, performances*: wooden, stiff, amateurish | convincing, superb, heartfelt | average, passable
        felt fake, fell flat | felt genuine, shone | seemed okay, seemed adequate
    jokes*, dialogue~: stale, clumsy, tedious | funny, witty, sharp | ordinary, passable
        fell flat, felt forced | sparkled, felt natural | seemed okay, felt familiar
    music~, soundtrack: annoying, repetitive, grating | memorable, beautiful, uplifting | standard, average
        sounded awful, ruined everything | sounded glorious, soared | sounded okay, sounded normal
    costumes*, effects*, sets*: ugly, tacky, shoddy | impressive, gorgeous, dazzling | ordinary, standard
        looked fake, looked ridiculous | looked stunning, looked magical | looked okay, seemed adequate
    """,
    [
        "This {venue} has {described}.",
        "In the last {count} minutes, the {thing} {did}.",
        "{who} saw the {venue} in {city} and {felt} the {thing}.",
        "It is {a} {venue} with {described}.",
    ],
    venue="film, movie, comedy, musical, sequel, adventure film",
    person="usher, cashier, ticket seller, cinema manager",
    task="checked our tickets, showed us in, handled the booking",
    visit="watched, saw, went to see, got tickets for",
)

DELIVERIES = _domain(
    """
    parcel, box, envelope: damaged, crushed, torn | intact, pristine, neat | ordinary, standard
        arrived late, got lost | arrived early, arrived safely | arrived as usual, looked normal
    flowers*, groceries*, fruit~: rotten, shriveled, moldy | fresh, lovely, perfect | ordinary, average
        arrived spoiled, smelled awful | arrived fresh, smelled wonderful | arrived as usual, looked okay
    plates*, vase, mirror: cracked, chipped, scratched | flawless, beautiful, elegant | plain, ordinary
        arrived broken, looked shabby | arrived safely, looked gorgeous | arrived as usual, looked normal
    """,
    [
        "The {person} handed {us} {described} {when}.",
        "{who} ordered the {thing} {when}, and {it} {did}.",
        "The {thing} {who} sent to {city} {did}.",
        "{count} days later, {who} received {described}.",
    ],
    venue="online shop, delivery service, store, company, supplier",
    person="driver, courier, dispatcher, seller",
    task="handled the order, unloaded the van, answered the phone, answered my email",
    visit="ordered from, placed an order with, tried, used",
)

DOMAINS = [RESTAURANTS, HOTELS, GADGETS, FILMS, DELIVERIES]

WORDS = {
    "who": _list(
        "I, we, my wife, my husband, my sister, my brother, my parents, my neighbor, my boss, my cousin, "
        "my aunt, my uncle, our friends, my daughter, my son, my roommate, Anna, Carlos, Priya, Tom, Mei, "
        "Omar, Grace, Lucas"
    ),
    "us": _list("me, us, my mother, my father, my colleague, our guests"),
    "owner": _list("my, our, my mother's, my father's, my colleague's, my friend's"),
    "when": _list(
        "yesterday, last night, last week, last month, last summer, last winter, this morning, on Monday, "
        "on Tuesday, on Wednesday, on Thursday, on Friday, on Saturday, on Sunday, in January, in March, "
        "in April, in June, in October, in December, over the weekend, on my birthday, two days ago"
    ),
    "city": _list(
        "Boston, Chicago, Denver, Dublin, Lisbon, London, Madrid, Oslo, Paris, Seattle, Sydney, Toronto"
    ),
    "count": _list("two, three, four, five, six, seven, eight, nine, ten, twelve"),
    "price": _list("25, 30, 35, 40, 45, 50, 60, 75, 80, 90"),
    "opener": _list("honestly, overall, to be fair, in my opinion, frankly, this time, once again"),
}

SPOTS = {
    "felt": _spot("hated, disliked, couldn't stand | loved, liked, adored | noticed, didn't mind"),
    "mood": _spot(
        "disappointed, annoyed, upset, unhappy | delighted, pleased, thrilled, happy | unsurprised"
    ),
    "manner": _spot(
        "rude, careless, arrogant, unhelpful, grumpy | friendly, polite, attentive, helpful, cheerful "
        "| formal, businesslike, reserved"
    ),
    "acted": _spot(
        "didn't care, ignored us, never helped, yelled at us | really cared, welcomed us, listened closely, "
        "smiled warmly | nodded, said hello, stood nearby"
    ),
    "how": _spot(
        "rudely, carelessly, badly, impatiently | politely, carefully, cheerfully, patiently "
        "| normally, routinely, as usual"
    ),
    "verdict": _spot(
        "terrible, awful, dreadful, horrible | great, excellent, wonderful, amazing | average, ordinary, okay"
    ),
    "habit": _spot(
        "always disappoints, never impresses | never disappoints, always impresses | seems average, is okay"
    ),
    "advise": _spot(
        "would never recommend, can't recommend | would gladly recommend, can highly recommend "
        "| might mention, might consider"
    ),
}

FRAMES = [
    "The {thing} {state}.",
    "{when}, {who} said that the {thing} {did}.",
    "The {thing} {did}.",
    "The {thing} {state}, and the {person} {acted}.",
    "The {thing} {state}, and the {thing2} {did2}.",
    "The {thing} {did}, and the {thing2} {state2}.",
    "The {person} was {manner}, and the {thing} {did}.",
    "{opener}, the {thing} {state}.",
    "{opener}, the {thing} {did}, and {who} {felt} the {thing2}.",
    "{who} said the {thing} {state}.",
    "{who} thought the {thing} {did}.",
    "{who} found the {thing} {adjective}.",
    "{who} {felt} the {adjective} {thing}.",
    "{who} {felt} both the {thing} and the {thing2}.",
    "{who} felt {mood} because the {thing} {state}.",
    "{who} told the {person} that the {thing} {state}.",
    "{who} {visit} the {venue} {when}, and the {thing} {state}.",
    "{who} {visit} this {venue} {when} and {felt} the {thing}.",
    "When {who} {visit} the {venue}, the {person} {acted}.",
    "{when}, {who} {visit} the {venue}, and the {thing} {did}.",
    "{who} {visit} this {venue} {count} weeks ago, and it was {verdict}.",
    "The {person} {task} {how} {when}.",
    "{a} {manner} {person} {task} {when}.",
    "In {city}, the {person} was {manner} and {acted}.",
    "{who} spoke to {a} {manner} {person} {when}.",
    "{who} asked {count} questions, and the {person} answered {how}.",
    "What {a} {verdict} {venue}, and the {thing} {state}!",
    "{who} told a friend that this {venue} {habit}.",
    "{opener}, this {venue} {habit}, and the {thing} {state}.",
    "{who} {advise} this {venue}.",
    "The {thing} {did}, so {who} {advise} the {venue}.",
    "{who} called the {venue} {verdict}: the {thing} {state}.",
    "{who} wrote {when} that the {thing} {was} {adjective}.",
]
