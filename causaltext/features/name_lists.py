"""Names by which a person is recognized. They lean toward the English-speaking world."""

# Seldom anything but a person's name.
GIVEN = frozenset(
    """
    aaron abby abdul abigail abraham adam adrian adriana agnes ahmed aidan aisha akira alan albert alberto
    alec alejandro alex alexander alexandra alexis alfred ali alice alicia alison allen allison alyssa
    amanda amelia amir amit amy ana andre andrea andrew andy angela angelina anil anita ann anna anne annie
    anthony antonio anya ariana arjun arnold arthur ashley ashton audrey ava ayn aziz barack barbara barney
    barry beatrice becky ben benedict benjamin bernard bernie beth betsy betty bianca billie billy bobby
    bonnie boris brad bradley brandon brenda brendan brene brené brett brian bridget britney brooke bruce
    bruno bryan caitlin caleb calvin cameron camila carl carla carlos carly carmen caroline carolyn carrie
    casey catherine cathy cecilia charles charlie cheryl chloe chris christina christine christopher chuck
    cindy claire clara claudia clint cody colin conan connie connor corey cory courtney craig cynthia dan
    dana daniel danielle danny darren dave david debbie deborah debra deepak demi denis denise dennis derek
    desmond diana diane diego dmitri dolly dominic donald donna doris dorothy doug douglas duncan dustin
    dwayne dwight dylan eddie edgar edith eduardo edward edwin eileen elaine eleanor elena eli elijah elise
    eliza elizabeth ella ellen ellie elliot elon elsa elton emily emma emmanuel enrique eric erica erik erin
    ernest esther ethan eva evan evelyn fatima felix fernando fiona frances francesca francis fred freddie
    frederick gabby gabriel gabriela gabrielle gail gareth gary gavin geoff geoffrey george gerald gina
    giovanni glenn gloria gordon greg gregory greta gwen gwyneth hank hannah hans harold harriet harry
    harvey hassan heidi helen henry herbert herman hilary hillary hiroshi howard hugh hugo ian ibrahim igor
    imran ingrid irene isaac isabel isabella ivan jackie jacob jacqueline jacques jake jamal james jamie
    jane janet janice jared jason javier jeb jeff jeffrey jen jenna jennifer jenny jeremy jerome jerry jesse
    jessica jessie jill jim jimmy joan joanna joanne jodie joe joel joey johann john johnny jon jonah
    jonathan jorge jose josé joseph josh joshua joyce juan judith judy julia julian julie julio justin
    kamala kanye kara karen karl kate katherine kathleen kathryn kathy katie katy kayla keanu keith kelly
    ken kendrick kenneth kenny kerry kevin kim kimberly kirsten kristen kristin kurt kyle kylie lana larry
    lars laura lauren laurie laverne lawrence leah lebron lena leo leon leonard leonardo leslie liam linda
    lindsay lindsey lionel lisa liz lois lori lou louie louis louise lucas lucy luis luke lupita lydia lynn
    madeline maggie malcolm mandy manuel marc marco marcus margaret maria marie marilyn mario marion marissa
    marjorie martha martin marvin mary matt matteo matthew maureen maurice meg megan meghan mehmet mel
    melanie melinda melissa meredith meryl mia michael michel michele michelle miguel mikhail mike miley
    mindy miranda miriam mitch mohamed mohammed molly monica muhammad nadia nancy naomi narendra natalia
    natalie natasha nate nathan neil nicholas nicki nicolas nicole nigel nikita nikki nikola nina noah noam
    nora olga oliver olivia omar owen pablo pam pamela paolo patricia patrick patton paul paula pedro peggy
    pete peter phil philip phillip phoebe pierre priya rachel rafael rahul raj rajesh ralph ramon ravi
    rebecca reese renee ricardo richard rick ricky rishi rita robbie robert roberto rodney roger ron ronald
    ronnie rosa rosie ross roy rupert russell ruth ryan sally sam samantha samuel sandra sanjay sara sarah
    sasha satya scarlett scott sean sebastian selena serena sergei sergio seth shane shannon sharon shaun
    shawn sheila sheryl shirley simon simone sonia sonya sophia sophie stacey stacy stan stanley stefan
    stella stephanie stephen steve steven stevie stuart sundar susan susie suzanne sylvia tamara tanya tara
    taylor teresa terry thomas tiffany tim timothy tina toby todd tom tommy toni tony tracy travis trayvon
    trevor tyler valerie vanessa veronica vicky vincent vivian vladimir walt walter wanda wayne wendy wes
    whitney william willie wolfgang yuki yuri yusuf yvonne zach zachary zoe
    """.split()
)
# Also words or places, and so names only before a surname.
GIVEN_OR_OTHER = frozenset(
    """
    al amber anderson april art austin bill bob carol chad charlotte chelsea christian cliff dale dawn dean
    dick don drew earl ed elle eve faith florence frank franklin gene georgia glen grace graham grant
    harrison hazel heather holly hope hunter iris ivy jack jackson jade jan jasmine jay jean jordan joy june
    kirk lance lee lily logan madison mark mason max maya miles mitt morgan nelson newt nick norman olive
    oscar pat penny rand randy ray rex rob robin rod rose ruby rush sandy sofia sue sydney ted teddy
    theodore tiger troy victor victoria viola virginia wade warren winston woody
    """.split()
)
# Known by this name alone.
FAMOUS = frozenset(
    """
    adele aristotle bach bachmann banksy beethoven bernanke beyonce beyoncé bezos biden bieber boehner bono
    bowie buffett caesar carlin castro cheney chomsky churchill cleopatra clinton clooney colbert cosby cruz
    cuomo darwin degeneres desantis dicaprio dickens edison einstein eisenhower elvis eminem fauci federer
    feynman freud galileo gandhi gingrich hawking hemingway hitchcock hitler jefferson jesus jolie
    kardashian kennedy kimmel kissinger lenin lennon letterman limbaugh lincoln macklemore macron maddow
    madonna malala mandela mao marx mccain mccartney mcconnell merkel messi michelangelo mlk modi mozart
    mussolini napoleon netanyahu nietzsche nixon o'reilly obama oprah orwell palin pelosi picasso plato
    putin reagan rihanna romney ronaldo roosevelt rowling rubio rumsfeld sagan sanders santorum scalia
    schwarzenegger seinfeld shakespeare shakira snowden socrates spielberg stalin streep thatcher thunberg
    tolkien trudeau trump truman turing tyson zelensky zimmerman zuckerberg
    """.split()
)
# Seldom anything but a surname, whatever name comes first.
SURNAMES = frozenset(
    """
    adams ahmed allen anderson bailey bennett campbell carlson chan chang chavez chen clark cohen collins
    davies davis dawson diaz edwards evans fernandez garcia gomez gonzalez gupta harris hernandez hughes
    jackson johnson jones kaur kelly khan kim kumar lewis lopez martin martinez miller mitchell moore morris
    murphy nguyen o'brien okafor patel perez peterson phillips ramirez reynolds richardson rivera roberts
    robinson rodriguez rossi sanchez schmidt shah sharma silva singh smith stewart sullivan suzuki tanaka
    taylor thomas thompson torres wang watson webb williams wilson wong zhang
    """.split()
)
# Surnames that are also words.
WORD_SURNAMES = frozenset(
    """
    baker banks bell berry bird black bloom brand brooks brown burns bush butler carpenter carter close cook
    cooper cox crow cruise day fisher ford foster fox frank frost fry gates gore gray green hall hanks hart
    hawking hill hunt jobs king knight lamb lane lee long love mann marshall may miller moss musk nice page
    parks penn pitt porter potter price reed reich rice rock rogers ross sharp singer smith snow stone swift
    turner twain walker ward warren wells west white wolf wood woods wright young
    """.split()
)
