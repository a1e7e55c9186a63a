senses:
  planet:
    name: Mercury, the planet
    pages:
      - title: The smallest planet
        text: >-
          Mercury is the closest planet to the Sun and the smallest in the solar system, only
          somewhat wider than Earth's Moon. It completes an orbit in 88 days and has no moons of its
          own. Its grey, rocky surface preserves billions of years of impact craters, with no wind
          or rain to wear them away.
      - title: A day longer than a year
        text: >-
          Mercury spins three times for every two orbits of the Sun. As a result, one sunrise
          follows another only after 176 Earth days, or two of the planet's years. Astronomers long
          believed that the same side always faced the Sun, until radar echoes from the surface
          revealed the true rotation in 1965.
      - title: Ice beside the Sun
        text: >-
          The surface of Mercury reaches about 430 degrees Celsius at noon, yet the planet holds
          water ice. Its axis is barely tilted, so the Sun never shines on the floors of some polar
          craters. Radar on Earth first spotted bright patches there, and a NASA spacecraft later
          gathered strong confirming evidence from orbit.
      - title: What MESSENGER found
        text: >-
          NASA's MESSENGER became the first spacecraft to orbit Mercury in 2011. The mission mapped
          the whole planet, revealing volcanic plains and strange bright hollows inside craters. A
          ceramic cloth shade protected its instruments from the Sun. After four years the probe ran
          out of fuel and struck the surface it had been studying.
      - title: An oversized iron core
        text: >-
          Mercury's core extends across roughly 85 per cent of its radius, a far greater share than
          Earth's. Part of it is molten and generates a weak magnetic field that deflects the solar
          wind. As the planet cooled it shrank, wrinkling the surface into long cliffs that
          spacecraft have photographed cutting through craters.
      - title: Finding Mercury at twilight
        text: >-
          Because its orbit lies well inside Earth's, Mercury never strays far from the Sun in our
          sky. Look for the planet low in the west after sunset or in the east before dawn, around
          the dates astronomers call greatest elongation. A small telescope shows phases like the
          Moon's, but hardly any surface detail.
      - title: The orbit that tested Einstein
        text: >-
          The point where Mercury passes closest to the Sun slowly shifts with each orbit. The pull
          of other planets explains most of the drift, and astronomers once blamed the remainder on
          an unseen world in the inner solar system. In 1915 Einstein showed that general relativity
          accounted for the missing 43 arcseconds per century.
      - title: The Caloris basin
        text: >-
          Nearly four billion years ago an asteroid struck Mercury and left a crater about 1,500
          kilometres wide. Lava later flooded its floor. On the opposite side of the planet, the
          surface is broken into jumbled hills, possibly by the shock. NASA's Mariner 10 spacecraft
          saw only the part then lit by the Sun.
  element:
    name: Mercury, the element
    pages:
      - title: The metal that flows
        text: >-
          Mercury is a chemical element with the symbol Hg and atomic number 80. The silvery metal
          is liquid at room temperature and freezes near minus 39 degrees Celsius. It is so dense
          that iron floats on it. Once known as quicksilver, it is now handled with great care
          because its vapour is toxic.
      - title: Why thermometers changed
        text: >-
          Liquid mercury expands evenly with temperature and does not wet glass, which made the
          metal ideal for thermometers. A broken tube, however, scatters droplets that give off
          toxic vapour. Many countries have restricted sales to reduce exposure to the element, and
          clinics now rely on digital instruments or safer alloys of gallium.
      - title: How mercury gets into fish
        text: >-
          Burning coal releases mercury into the air, and the metal eventually settles in lakes and
          seas. Microbes convert it into methylmercury, a toxic compound that accumulates along the
          food chain. Levels are highest in large fish such as swordfish and shark. Health agencies
          advise limiting exposure during pregnancy, when the developing brain is vulnerable.
      - title: The poisoning of Minamata
        text: >-
          For decades a chemical factory discharged mercury compounds into the sea at Minamata,
          Japan. People who ate local fish suffered numbness, loss of coordination and often death.
          The poisoning was officially recognised in 1956. An international convention named after
          the city now restricts mining of the toxic metal and its use in products.
      - title: Cinnabar, the red ore
        text: >-
          Most mercury has been extracted from cinnabar, a scarlet compound of the element with
          sulphur. Roasting the ore releases a vapour that condenses into liquid metal. The mines of
          Almadén in Spain were worked for some two thousand years, and toxic fumes ruined the
          health of many who laboured there.
      - title: The hidden cost of gold
        text: >-
          Small-scale miners mix liquid mercury with sediment because it binds gold into an amalgam.
          Heating the lump drives off toxic vapour and leaves the precious metal behind. The
          practice is the largest human source of mercury pollution, exposing workers to poisoning
          and contaminating the fish on which communities downstream depend.
      - title: Dealing with a small spill
        text: >-
          Never use a vacuum cleaner on spilled mercury, since it spreads toxic vapour through the
          room. Send children and pets out, open the windows and ask local health officials for
          advice. Beads of the liquid metal from a broken thermometer belong in a sealed container,
          which should be taken to a hazardous waste collection.
      - title: What is in a silver filling?
        text: >-
          Dental amalgam is about half mercury by weight, mixed with a powder of silver, tin and
          copper. The liquid element reacts with the other metals and sets hard. Fillings release
          small amounts of vapour, and concern about exposure and pollution has led many countries
          to favour resin, especially for children.
  god:
    name: Mercury, the Roman god
    pages:
      - title: Messenger of the gods
        text: >-
          In Roman mythology Mercury is the son of Jupiter and Maia, and the swift messenger of the
          gods. He protects merchants and travellers, along with thieves. His name is probably
          related to the Latin word for merchandise. Ancient artists showed him as a young man with
          winged sandals, a traveller's hat and a staff.
      - title: How Hermes became Mercury
        text: >-
          The Romans identified their god of trade with the Greek Hermes, and Mercury inherited a
          rich store of myths. In one, the newborn god steals Apollo's cattle and makes peace by
          giving him a lyre. Latin poets retold these stories so often that the two divine
          messengers became almost impossible to separate.
      - title: A temple for merchants
        text: >-
          According to Roman tradition, Mercury's temple near the Circus Maximus was dedicated in
          495 BC. Merchants held the god's festival on the fifteenth of May, sprinkling themselves
          and their goods with water from a sacred spring. The poet Ovid pictures them praying to be
          forgiven for old lies and allowed to profit from new ones.
      - title: The staff with two serpents
        text: >-
          Mercury carries the caduceus, a herald's staff entwined by two serpents and often topped
          with wings. In Greek and Roman myth it marks the god as a messenger and peacemaker. It is
          frequently confused with the rod of Asclepius, the ancient god of healing, which has one
          serpent and no wings.
      - title: Guide to the underworld
        text: >-
          Besides carrying messages for Jupiter, Mercury escorted the souls of the dead. Roman poets
          describe the god leading them to the underworld with a staff that could bring sleep or
          take it away. The duty came from the Greek myths of Hermes, and suited a messenger who was
          at home on every boundary.
      - title: Worship in Roman Gaul
        text: >-
          Julius Caesar wrote that the Gauls honoured Mercury above all other gods, probably giving
          a Roman name to a native deity. Hundreds of inscriptions and statues confirm his later
          popularity. He often appears holding a purse beside the goddess Rosmerta, and a great
          temple to him stood on the Puy de Dôme.
      - title: Lulling Argus to sleep
        text: >-
          In a myth told by the Roman poet Ovid, Jupiter sends Mercury to free Io from the
          hundred-eyed watchman Argus. The messenger god lays aside his winged hat and poses as a
          herdsman, piping and talking until every eye closes. After he kills the sleeper, the
          goddess Juno sets the eyes in her peacock's tail.
      - title: A god in bronze
        text: >-
          Giambologna's sixteenth-century statue of Mercury balances on one foot, supported by a
          puff of wind. The Roman messenger god points upward to Jupiter, wearing little but his
          winged hat and the wings at his heels. Made for admirers of ancient myth, the figure has
          since been copied for banks, gardens and post offices.
