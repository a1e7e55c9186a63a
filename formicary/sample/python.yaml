senses:
  snake:
    name: Python, the snake
    pages:
      - title: The longest snake alive
        text: >-
          The reticulated python of Southeast Asia can exceed six metres in length. A net-like
          pattern on its scales hides the snake among fallen leaves, where it waits for prey such as
          rats, monkeys and wild pigs. The species swims well, and has reached many small islands
          far from the mainland forests.
      - title: How a constrictor kills
        text: >-
          A python has no venom. The snake seizes its prey with backward-curving teeth, throws coils
          around the body and tightens them. Studies of constrictors suggest that the pressure stops
          blood from circulating, acting faster than suffocation would. Flexible jaws then allow the
          reptile to swallow an animal much wider than its own head.
      - title: Burmese pythons in the Everglades
        text: >-
          The Burmese python reached Florida through the pet trade and now breeds across the
          Everglades. Sightings of raccoons, rabbits and other prey have collapsed where the
          invasive species is established. Because the snakes are so hard to see, biologists track
          males by radio to find large females before they lay their eggs.
      - title: Keeping a ball python
        text: >-
          This modest-sized African snake is named for its habit of coiling into a ball when
          frightened. A pet ball python needs a secure enclosure with a warm end, a cool end and
          places to hide. Steady humidity helps it shed its skin. The reptile eats thawed rodents
          and may live for thirty years.
      - title: Mothers that shiver
        text: >-
          Most snakes abandon their eggs, but a female python coils around her clutch until it is
          nearly ready to hatch. In some species she twitches her muscles to produce heat, an
          unusual feat for a reptile. She generally takes no prey during these weeks and may lose a
          large part of her body weight.
      - title: Seeing heat in the dark
        text: >-
          Many python species have a row of pits in the scales along their lips. These organs detect
          infrared radiation from warm bodies. The snake's brain combines their signals with vision,
          helping it strike at prey on a moonless night. Its forked tongue supplies further clues by
          collecting scent from the air and ground.
      - title: Digesting an enormous meal
        text: >-
          A large python may go for months without food. Once the snake swallows its prey, its
          metabolism surges and its intestine rapidly thickens. Strong stomach acid dissolves even
          bone, leaving little but hair. The reptile rests somewhere warm for a week or more, and
          afterwards its gut shrinks again to save energy.
      - title: Coiled in the canopy
        text: >-
          The green tree python lives in the rainforests of New Guinea and far northern Australia.
          By day the snake drapes its coils over a branch, with its head resting in the middle.
          Young hatch from their eggs yellow or red and turn green as they grow, graduating from
          small lizards to mammal prey.
  language:
    name: Python, the programming language
    pages:
      - title: A holiday project that grew
        text: >-
          Guido van Rossum started writing Python in Amsterdam around Christmas 1989 and released
          the code in 1991. He wanted a programming language that was easy to read and handy for
          everyday scripts. It is now developed as open source software, with programmers proposing
          new syntax and library features through public design documents.
      - title: Why indentation matters
        text: >-
          Many programming languages mark blocks of code with braces. Python uses indentation, so
          the body of a function or loop is simply the lines set in beneath it. Four spaces is the
          convention. The interpreter reports an error when levels fail to match, which keeps a
          program's appearance in step with its meaning.
      - title: Lists, tuples and dictionaries
        text: >-
          Three built-in types hold much of the data in a Python program. A list keeps items in
          order and can grow, a tuple cannot be changed, and a dictionary maps keys to values. The
          language lets code loop over all three with the same syntax, and the standard library
          offers more specialised containers.
      - title: Installing packages with pip
        text: >-
          Python programmers share libraries through a public package index, and pip is the usual
          way to install them. Since two projects may need different versions of a module, each
          should have its own virtual environment. Recording those dependencies beside the code lets
          another developer run the program with the same set of packages.
      - title: Python for data analysis
        text: >-
          Scientists often write their analysis in Python because of its libraries. NumPy supplies
          fast arrays, pandas handles tables and Matplotlib draws charts. The heavy arithmetic runs
          in compiled code, while the programming language serves as readable glue. Notebooks let an
          analyst call a function and see the resulting data immediately beneath it.
      - title: The long move to version 3
        text: >-
          Python 3 appeared in 2008 and deliberately broke compatibility with older code. It
          separated text from bytes and turned print into a function. Many programmers waited until
          their libraries were ready, so two versions of the language coexisted for over a decade.
          Official support for the old interpreter finally ended in 2020.
      - title: Generators and lazy loops
        text: >-
          A Python function containing the keyword yield becomes a generator. It hands back one
          value, pauses, and resumes when the loop asks for another. A program can therefore work
          through a huge data file without loading it all into memory. The language also has a
          compact syntax for writing simple generators in one line of code.
      - title: Reading a traceback
        text: >-
          When a Python program meets an exception it cannot handle, the interpreter prints a
          traceback. Start at the bottom, where the error is named. The lines above list each
          function call and the module it came from. Experienced programmers look for the last entry
          in their own code before suspecting a library.
      - title: Adding type hints
        text: >-
          Python is a dynamically typed language, but programmers may annotate a function with the
          types it accepts and returns. The interpreter does not enforce these hints. A separate
          checker reads the code and flags likely errors before the program runs. Annotations can be
          added one module at a time, which suits large older projects.
  comedy:
    name: Monty Python
    pages:
      - title: The Flying Circus takes off
        text: >-
          Monty Python's Flying Circus was first broadcast on BBC television in October 1969. Graham
          Chapman, John Cleese, Terry Gilliam, Eric Idle, Terry Jones and Michael Palin wrote and
          performed the comedy themselves. Over four series the troupe let sketches collide, wander
          off or stop abruptly, often without troubling to supply a punchline.
      - title: A complaint about a parrot
        text: >-
          In perhaps the most famous Monty Python sketch, John Cleese returns a dead parrot to a
          shop. Michael Palin, behind the counter, refuses to admit that anything is wrong. The
          comedy grows from the customer's increasingly elaborate ways of describing death. First
          shown on television in 1969, it became a fixture of the troupe's stage shows.
      - title: Coconuts and the Holy Grail
        text: >-
          Monty Python and the Holy Grail was filmed mostly in Scotland on a tiny budget. Graham
          Chapman's King Arthur travels without a horse, followed by a servant knocking coconut
          shells together. Terry Gilliam and Terry Jones directed the 1975 comedy film, in which
          members of the troupe each play several parts.
      - title: The row over Life of Brian
        text: >-
          Monty Python's 1979 film follows a man mistaken for the Messiah. George Harrison financed
          the comedy after its original backer withdrew. Ireland and Norway banned it, and John
          Cleese and Michael Palin defended it in a television debate with a bishop. The troupe
          maintained that its satire was aimed at unthinking followers.
      - title: Terry Gilliam's paper cutouts
        text: >-
          The only American-born member of Monty Python supplied its animation. Terry Gilliam cut
          figures from old photographs and paintings, then moved them under a camera frame by frame.
          His surreal sequences linked one television sketch to the next, freeing the comedy troupe
          from writing endings. He later became a film director.
      - title: Spamalot on Broadway
        text: >-
          Eric Idle turned Monty Python's Holy Grail film into a stage musical, writing the songs
          with John Du Prez. Spamalot opened on Broadway in 2005 and won the Tony Award for best
          musical. The show keeps many of the troupe's favourite sketches and jokes while aiming
          fresh comedy at the theatre itself.
      - title: Who wrote with whom
        text: >-
          Monty Python's comedy came from several writing camps. John Cleese and Graham Chapman
          favoured verbal battles, Michael Palin and Terry Jones liked visual absurdity, and Eric
          Idle worked alone on wordplay and songs. The troupe then met to read sketches aloud,
          choosing for the television series whatever made the others laugh.
      - title: One last show in London
        text: >-
          In July 2014 the five surviving members of Monty Python reunited for ten shows at London's
          O2 Arena. They performed classic sketches and songs for audiences who knew every line.
          Graham Chapman, who died in 1989, appeared in old television clips. The comedy troupe's
          final night was broadcast to cinemas around the world.
