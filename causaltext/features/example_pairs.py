"""Invented pairs that differ in one habit and little else, for a model to follow: without it, and with it."""

PAIRS: dict[str, tuple[tuple[str, str], ...]] = {
    "question": (
        ("Why the town lost its last bookshop", "Why did the town lose its last bookshop?"),
        ("Your pizza box may be ruining the recycling", "Is your pizza box ruining the recycling?"),
        (
            "A nurse explains what night shifts do to sleep",
            "What do night shifts do to sleep? A nurse explains",
        ),
        ("Our bus passes are now half price", "Did you know our bus passes are now half price?"),
    ),
    "number": (
        ("Ways to keep a bookshop open", "5 ways to keep a bookshop open"),
        ("Many pizza boxes never get recycled", "70% of pizza boxes never get recycled"),
        ("A nurse looks back on years of night shifts", "A nurse looks back on 20 years of night shifts"),
    ),
    "second_person": (
        ("How to keep a local bookshop open", "How to keep your local bookshop open"),
        ("A greasy pizza box can ruin the recycling", "Your greasy pizza box can ruin the recycling"),
        ("A nurse explains night shifts", "A nurse tells you about night shifts"),
        ("Bus fares are going up: what to know", "Bus fares are going up: what you need to know"),
    ),
    "first_person_plural": (
        ("The town nearly lost its last bookshop", "Our town nearly lost its last bookshop"),
        ("Why people recycle pizza boxes wrongly", "Why we recycle pizza boxes wrongly"),
        ("A nurse explains night shifts", "A nurse tells us about night shifts"),
    ),
    "first_person_singular": (
        ("Lessons from saving a bookshop", "My lessons from saving a bookshop"),
        ("Why to stop recycling pizza boxes", "Why I stopped recycling pizza boxes"),
        ("What a nurse said about night shifts", "What a nurse told me about night shifts"),
    ),
    "third_person": (
        ("A woman saved the town's last bookshop", "A woman saved her town's last bookshop"),
        ("A man found a pizza box and recycled it", "A man found a pizza box. He recycled it."),
        ("A nurse on what Mom learned at night", "A nurse on what her mom learned at night"),
    ),
    "demonstrative": (
        ("A bus driver saved the last bookshop", "This bus driver saved the last bookshop"),
        ("Why pizza boxes ruin the recycling", "This is why pizza boxes ruin the recycling"),
        ("5 tips help nurses get through the night", "These 5 tips help nurses get through the night"),
    ),
    "indefinite_article": (
        ("Bus driver saves the last bookshop", "A bus driver saves the last bookshop"),
        ("Why pizza boxes ruin the recycling", "Why a pizza box ruins the recycling"),
        ("This nurse explains night shifts", "A nurse explains night shifts"),
    ),
    "negation": (
        ("The last bookshop is staying open", "The last bookshop is not closing"),
        ("Keep pizza boxes out of the recycling", "Don't put pizza boxes in the recycling"),
        ("Why nurses lack sleep", "Why nurses don't get enough sleep"),
    ),
    "negative_words": (
        ("The town's last bookshop may close", "The town's last bookshop is in danger"),
        ("What a pizza box does to the recycling", "How a pizza box ruins the recycling"),
        ("A nurse on long night shifts", "A nurse on exhausting night shifts"),
    ),
    "positive_words": (
        ("A bus driver's plan for the last bookshop", "A bus driver's brilliant plan for the last bookshop"),
        ("How to recycle a pizza box", "The best way to recycle a pizza box"),
        ("A nurse's advice on night shifts", "A nurse's great advice on night shifts"),
    ),
    "two_parts": (
        ("A bus driver saved the last bookshop", "The last bookshop: a bus driver saved it"),
        ("Why pizza boxes ruin the recycling", "Pizza boxes: why they ruin the recycling"),
        ("5 tips for night shifts", "Night shifts: 5 tips"),
    ),
    "how_to": (
        ("Keeping a bookshop open", "How to keep a bookshop open"),
        ("The right way to recycle a pizza box", "How to recycle a pizza box the right way"),
        ("Tips for sleeping after a night shift", "How to sleep after a night shift"),
    ),
    "list": (
        ("How to keep a bookshop open", "5 ways to keep a bookshop open"),
        ("Why pizza boxes ruin the recycling", "3 reasons why pizza boxes ruin the recycling"),
        ("Tips for night shifts", "7 tips for night shifts"),
    ),
    "named_person": (
        ("A bus driver saved the last bookshop", "Mary Smith saved the last bookshop"),
        ("A chef on recycling pizza boxes", "John Brown on recycling pizza boxes"),
        ("What a nurse says about night shifts", "What Jane Miller says about night shifts"),
    ),
    "urgency": (
        ("The bookshop is having a sale", "Last chance for the bookshop's sale"),
        ("Order a recycling bin", "Order a recycling bin today only"),
        ("Sign up for the nurse's course", "Hurry: sign up for the nurse's course"),
    ),
    "holding_back": (
        ("A bus driver saved the last bookshop", "You won't believe who saved the last bookshop"),
        ("Grease ruins paper recycling", "Here's what ruins paper recycling"),
        ("A nurse sleeps badly after night shifts", "This is what happens when a nurse works night shifts"),
    ),
    "emoji": (
        ("A bus driver saved the last bookshop", "A bus driver saved the last bookshop 📚"),
        ("Why pizza boxes ruin the recycling", "Why pizza boxes ruin the recycling 🍕"),
        ("5 tips for night shifts", "5 tips for night shifts 🌙"),
    ),
    "capitals": (
        ("A bus driver saved the last bookshop", "A bus driver saved the LAST bookshop"),
        ("Never recycle a pizza box", "NEVER recycle a pizza box"),
        ("Free tips for night shifts", "FREE tips for night shifts"),
    ),
    "brackets": (
        ("A bus driver saved the bookshop, for now", "A bus driver saved the bookshop (for now)"),
        ("Why pizza boxes ruin recycling and what to do", "Why pizza boxes ruin recycling (and what to do)"),
        ("5 tips for night shifts from a nurse", "5 tips for night shifts (from a nurse)"),
    ),
    "quotation": (
        ("The town's last bookshop is a miracle", "The town's last bookshop is a 'miracle'"),
        ("Why green pizza boxes ruin the recycling", "Why 'green' pizza boxes ruin the recycling"),
        ("A nurse on the graveyard shift", "A nurse on the 'graveyard shift'"),
    ),
    "word_count": (
        ("Bus driver saves bookshop", "How a school bus driver managed to save the last bookshop in town"),
        (
            "Why pizza boxes ruin recycling",
            "Here is why the boxes that pizza comes in can ruin the recycling",
        ),
        ("A nurse on night shifts", "What a nurse has to say about what it is like to work night shifts"),
    ),
    "sentence_count": (
        ("A bus driver saved the closing bookshop", "The bookshop was closing. A bus driver saved it."),
        ("Why pizza boxes ruin the recycling", "Pizza boxes ruin the recycling. This is the reason."),
        ("A nurse explains why night shifts hurt", "Night shifts hurt. A nurse explains why."),
    ),
}

# For a feature that has no pairs of its own: one each of these.
ASSORTED = ("second_person", "negation", "how_to", "demonstrative")
