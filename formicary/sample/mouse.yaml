senses:
  animal:
    name: Mouse, the rodent
    pages:
      - title: How the house mouse conquered the world
        text: >-
          The house mouse is a small rodent that began in Asia and followed people almost
          everywhere. Early grain stores gave it food and shelter, and ships carried it across the
          oceans. It now lives on every inhabited continent, nesting in barns, walls and cellars,
          often within a few metres of its next meal.
      - title: The harvest mouse and its woven nest
        text: >-
          Europe's smallest rodent weighs about six grams. The harvest mouse climbs through reeds
          and tall grass, curling its tail around the stems for support. In summer the female splits
          living leaves and weaves them into a round nest well above the ground, where her litter
          stays hidden from weasels and other predators.
      - title: A night out with the wood mouse
        text: >-
          Large eyes and ears mark the wood mouse as a nocturnal animal. It leaves its burrow after
          dusk to gather seeds, berries and insects along hedges and the forest floor. In autumn
          this rodent stores acorns underground for the winter. Tawny owls hunt it so heavily that
          their breeding suffers when mice are scarce.
      - title: Keeping mice out of the pantry
        text: >-
          Dark droppings and gnawed packets are usually the first signs of a mouse in the house.
          These rodents can squeeze through remarkably narrow gaps, so traps alone seldom solve the
          problem. Seal holes around pipes with wire mesh, keep grain and other food in jars, and
          clear away paper that could line a nest.
      - title: Deer mice of North America
        text: >-
          The deer mouse has brown fur, white feet and a tail that is dark above and pale below. It
          lives in forest, prairie and desert, eating seeds and insects by night. This wild rodent
          can carry hantavirus, so nests and droppings found in a cabin should be soaked with
          disinfectant rather than swept up dry.
      - title: What whiskers tell a mouse
        text: >-
          A mouse has poor eyesight but finds its way easily through a dark burrow. It sweeps its
          whiskers back and forth many times a second, feeling the shape and texture of whatever
          lies ahead. Like many nocturnal rodents, it also follows scent trails and keeps close to
          walls, where predators have trouble reaching it.
      - title: Caring for a pet mouse
        text: >-
          A pet mouse needs a secure cage, deep bedding to burrow in and hay or paper for a nest.
          Females do best in small groups, while adult males often fight. Offer rodent pellets with
          a few seeds and vegetables, and provide wood for gnawing, because the animal's front teeth
          grow throughout its life.
      - title: The desert mouse that howls
        text: >-
          The grasshopper mouse of North America's dry country is a predator among seed eaters. It
          hunts insects, scorpions and even other rodents, and it feels little pain from the sting
          of a bark scorpion. At night it rises on its hind legs and gives a thin, high call to
          defend the territory around its burrow.
  computer:
    name: Mouse, the pointing device
    pages:
      - title: The first computer mouse was made of wood
        text: >-
          Douglas Engelbart and Bill English developed an early mouse at the Stanford Research
          Institute in the 1960s. The device was a wooden shell with one button and two wheels set
          at right angles. Moving it across a desk moved a cursor on the computer screen, an idea
          shown to the public in December 1968.
      - title: Inside an optical mouse
        text: >-
          An optical mouse is a tiny camera pointed at the desk. A light shines on the surface while
          a sensor takes thousands of pictures each second. A chip compares them and tells the
          computer how far to move the cursor. Clear glass confuses many sensors, because it offers
          so little texture to track.
      - title: Bluetooth or USB receiver?
        text: >-
          A wireless mouse usually connects in one of two ways. Bluetooth leaves a laptop's ports
          free and works with many tablets. A dedicated USB receiver needs little setup and often
          responds faster to a click. Either way, the device saves its battery by putting the sensor
          to sleep when the computer is not in use.
      - title: Choosing a gaming mouse
        text: >-
          Makers advertise enormous DPI figures, but that number only describes how far the cursor
          travels for a given hand movement. Shape, weight and a consistent optical sensor matter
          more in a gaming mouse. Look for buttons that click crisply and a firm scroll wheel. Good
          wireless models now respond about as quickly as wired ones.
      - title: Easing wrist strain at the desk
        text: >-
          Hours of clicking can leave the wrist and forearm sore. A vertical mouse holds the hand in
          a handshake position, which some computer users find more comfortable. Whatever device you
          choose, keep it close to the keyboard, press the buttons lightly and adjust the cursor
          speed so that you need not keep lifting it.
      - title: When every mouse had a ball
        text: >-
          Before optical sensors became cheap, a computer mouse rolled on a rubber-coated ball. The
          ball turned two rollers, one for each direction on the screen. It also collected dust from
          the desk, making the cursor stick and jump. Owners learned to open the underside of the
          device and scrape the rollers clean with a fingernail.
      - title: Buttons and the scroll wheel
        text: >-
          Apple's first Macintosh came with a one-button mouse, while many other computers used two
          or three buttons. The right click gradually became the usual way to open a menu on screen.
          Scroll wheels spread in the late 1990s, letting people move through a long document
          without dragging the cursor to the edge of the window.
      - title: Fixing a jumpy pointer
        text: >-
          If the pointer skips across the screen, wipe the sensor under the mouse and try a plain
          cloth pad. On a wireless device, replace the battery and move the USB receiver closer. A
          button that turns one click into two probably has a worn switch; testing on another
          computer helps rule out the driver.
  laboratory:
    name: Mice in research
    pages:
      - title: Why biologists study the mouse
        text: >-
          The laboratory mouse is small, breeds quickly and has counterparts of most human genes.
          Those qualities have made it the most widely used mammal in medical research. Scientists
          can follow a disease through several generations within a year, controlling diet and
          ancestry in ways that would be impossible in a study of people.
      - title: Knockout mice, one gene at a time
        text: >-
          A knockout mouse has had a chosen gene switched off. By comparing it with normal
          littermates, researchers learn what that gene does in development or disease. The original
          laboratory method used embryonic stem cells and earned a Nobel Prize in 2007. CRISPR
          editing now produces a new strain in a fraction of the time.
      - title: The strain called Black 6
        text: >-
          C57BL/6 is the best known inbred strain of laboratory mouse. Generations of mating between
          siblings have left the animals almost identical genetically, so experiments are easier to
          compare. Even so, colonies kept apart accumulate mutations in different genes, and careful
          researchers report exactly which substrain they used in a study.
      - title: Reading the mouse genome
        text: >-
          A draft of the mouse genome was published in 2002, soon after the human one. Laying the
          two side by side showed researchers which stretches of DNA evolution had preserved. Many
          turned out to control genes rather than encode proteins. The sequence also helped
          laboratories trace mutations that cause disease in particular strains.
      - title: Nude mice in cancer research
        text: >-
          A mutation in a single gene leaves the nude mouse without fur or a working thymus. Lacking
          mature T cells, it does not reject many grafts of human tissue. Cancer researchers use the
          strain to grow tumours and test drugs, housing it in very clean laboratory conditions to
          protect it from infection.
      - title: Why a cure in mice may fail in people
        text: >-
          Many drugs that work in a mouse model go on to fail in clinical trials. Laboratory animals
          are often young and genetically uniform, and their condition may only resemble the human
          disease. Researchers improve the odds by studying both sexes and several strains,
          assigning treatments at random and repeating experiments before testing in patients.
      - title: Replace, reduce, refine
        text: >-
          Three principles guide the ethical review of mouse experiments. Researchers should replace
          animals with cell cultures or other models where possible, reduce the number in each study
          and refine procedures to limit suffering. Small changes count: laboratory mice lifted in a
          tunnel show less anxiety than those picked up by the tail.
