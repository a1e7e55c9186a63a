senses:
  cat:
    name: Jaguar, the big cat
    pages:
      - title: The largest cat in the Americas
        text: >-
          The jaguar ranges from Mexico to northern Argentina, with its stronghold in the Amazon
          rainforest. Among the big cats only the tiger and the lion are larger. A stocky, solitary
          predator, it favours habitat near water and hunts dozens of prey species, from armadillos
          and peccaries to deer, fish and turtles.
      - title: Jaguar or leopard? Look at the spots
        text: >-
          Both big cats have golden coats marked with dark rosettes, but a jaguar's rosettes are
          larger and often enclose small spots. It also has a broader head and a shorter tail. In
          the wild the two species never meet: leopards inhabit Africa and Asia, while jaguars hunt
          in the forests and wetlands of the Americas.
      - title: Hunting caiman in the Pantanal
        text: >-
          In Brazil's Pantanal wetlands, the jaguar patrols river banks in broad daylight. The cat
          is a strong swimmer and will plunge in after a caiman or capybara, then haul its prey up
          into cover. Visitors watch from boats during the dry season, when shrinking water draws
          wildlife to the main rivers.
      - title: A bite that cracks shells
        text: >-
          Most big cats kill by gripping the throat. The jaguar often bites straight through the
          skull of its prey instead. Short jaws and massive muscles let this predator pierce even a
          turtle's shell. It hunts by ambush, creeping along forest trails and river edges until it
          is close enough for a single rush.
      - title: Black panthers of the rainforest
        text: >-
          A black jaguar is not a separate species. An inherited variation fills its coat with dark
          pigment, although the rosettes still show in bright sunlight. Such cats are most often
          recorded in dense, humid forest, where the colour may help them approach prey. Black and
          spotted cubs can be born in the same litter.
      - title: Two years with mother
        text: >-
          A female jaguar usually gives birth to two cubs in a den among rocks or thick forest
          undergrowth. They arrive blind and depend on her completely. The young cats later follow
          her on hunts, learning to stalk prey and cross rivers. At around two years old they leave
          to find territories of their own.
      - title: Corridors for a wandering predator
        text: >-
          The jaguar has lost about half of its historical range, largely as forest was cleared for
          crops and cattle. Conservation groups are working to protect strips of habitat that
          connect the remaining wild populations. They also help ranchers guard calves at night,
          since cats that prey on livestock are often killed in return.
      - title: Counting cats with camera traps
        text: >-
          Each jaguar wears a unique pattern of rosettes. Biologists place cameras on both sides of
          a forest trail and match the spots in their photographs to tell one cat from another.
          Repeated sightings yield an estimate of the population, showing whether conservation is
          working and how much habitat each predator needs.
      - title: Crossing into Arizona
        text: >-
          Jaguars once lived as far north as the Grand Canyon, before hunting removed the species
          from the United States. Since the 1990s a few wild males have been photographed in the
          mountains of southern Arizona. The cats come from Mexico, and their return depends on open
          habitat and plentiful prey along the border.
  car:
    name: Jaguar, the car maker
    pages:
      - title: From sidecars to saloons
        text: >-
          Jaguar began in Blackpool in 1922 as the Swallow Sidecar Company. The British firm moved
          to Coventry and progressed from coachwork to complete cars, taking its present name in
          1945. Under William Lyons it became known for elegant saloons and sports models whose
          engines offered great speed for a surprisingly modest price.
      - title: The E-Type arrives in Geneva
        text: >-
          Jaguar unveiled the E-Type at the Geneva motor show in 1961. The sports car combined a
          long bonnet with disc brakes, independent rear suspension and a 3.8-litre engine. Its
          claimed top speed was 150 miles per hour. Built in Coventry as a coupe and a roadster, it
          remains a favourite British classic.
      - title: Five Le Mans wins in the fifties
        text: >-
          Jaguar won the Le Mans 24-hour race twice with the C-Type and three times with the D-Type
          during the 1950s. Both racing cars used versions of the company's six-cylinder road
          engine. Disc brakes let drivers slow later for corners, while streamlined bodywork gave
          the British team speed along the Mulsanne straight.
      - title: The XK120 and its enduring engine
        text: >-
          The XK120 of 1948 was conceived as a showcase for Jaguar's new six-cylinder engine. Demand
          turned it into a regular production sports car, named for its top speed in miles per hour.
          The model made the Coventry company famous in America, and descendants of its engine
          powered saloons and limousines for over forty years.
      - title: Half a century of the XJ
        text: >-
          Launched in 1968, the Jaguar XJ set a standard for quiet, supple ride in a luxury saloon.
          Drivers sat low among leather and walnut, and from 1972 could order a V12 engine. Later
          models adopted aluminium bodies and carried British prime ministers. Production of the car
          ended in 2019.
      - title: Buying a classic Mark 2
        text: >-
          The Jaguar Mark 2 is a compact sports saloon of the 1960s, and shiny paint can hide
          expensive trouble. Check the sills and floor for rust before taking a test drive. Watch
          the oil pressure once the engine is hot, and try the brakes and gearbox. Restoring a
          neglected classic car often costs more than its value.
      - title: The I-Pace goes electric
        text: >-
          Jaguar's first production electric car reached drivers in 2018. The I-Pace had a motor on
          each axle and a large battery beneath the floor. With no engine to house, designers pushed
          the cabin forward and shortened the bonnet. Although it wore a British luxury badge, the
          model was assembled in Graz, Austria.
      - title: Who owns Jaguar?
        text: >-
          The Coventry car maker has changed hands several times. Jaguar became part of British
          Leyland in 1968, regained independence in 1984 and was bought by Ford about five years
          later. India's Tata Motors acquired it together with Land Rover in 2008, and the two
          luxury brands went on to share factories and engines.
      - title: The XJ220 supercar
        text: >-
          Jaguar showed the XJ220 in 1988 as a concept with a V12 engine and four-wheel drive. The
          production car of 1992 had a turbocharged V6 driving only the rear wheels. Its top speed
          exceeded 210 miles per hour, but recession and the altered design drove buyers away. Fewer
          than 300 of the British sports cars were built.
  guitar:
    name: Jaguar, the Fender guitar
    pages:
      - title: Fender's flagship of 1962
        text: >-
          Fender introduced the Jaguar in 1962 at the top of its electric guitar range. It borrowed
          the offset body of the Jazzmaster and added chrome control plates, new pickups and a
          shorter neck. The instrument never sold as well as the Stratocaster and was dropped in
          1975, only to return in later reissues.
      - title: Playing on a shorter scale
        text: >-
          The strings of a Fender Jaguar span 24 inches from nut to bridge, an inch and a half less
          than on a Stratocaster. The frets sit closer together and the strings feel slacker, which
          suits players with small hands. Many guitarists fit a heavier set to firm up the guitar's
          tone and tuning.
      - title: What all those switches do
        text: >-
          The Jaguar guitar has two separate circuits. On the lower plate, two switches turn the
          pickups on and off while a third cuts the bass. The upper switch selects a darker rhythm
          sound from the neck pickup, with its own volume and tone wheels. Fender intended players
          to change between the settings in mid-song.
      - title: The sound of surf
        text: >-
          Bright pickups and a quick, percussive attack made the Fender Jaguar a natural choice for
          surf bands in the early 1960s. Guitarists picked rapidly on heavy strings and played
          through plenty of spring reverb. A gentle dip of the guitar's long tremolo arm added the
          wavering sound that closes so many instrumentals.
      - title: A second life in alternative rock
        text: >-
          Being unfashionable made the Jaguar affordable, and young bands found the guitar waiting
          in second-hand shops. Kurt Cobain played a 1965 example fitted with humbucking pickups in
          Nirvana. Johnny Marr later worked with Fender on a signature version, keeping the offset
          body and ringing tone while revising the switches and bridge.
      - title: Curing a buzzing bridge
        text: >-
          On a vintage Fender Jaguar, the strings cross the bridge at a shallow angle and can rattle
          or jump from their grooves. Heavier strings help, as does a thin shim under the guitar's
          neck. Some players fit Mustang saddles, whose deeper slots hold each string steady without
          preventing use of the tremolo.
      - title: Jaguar or Jazzmaster?
        text: >-
          These two Fender guitars share an offset body and floating tremolo, but they sound
          distinct. The Jazzmaster has a longer scale and wide, flat pickups that give a rounder
          tone. The Jaguar uses narrow pickups cradled in notched metal claws. Its notes start
          sharply and fade sooner, which many players like for rhythm parts.
