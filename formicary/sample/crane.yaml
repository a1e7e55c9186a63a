senses:
  bird:
    name: Crane, the bird
    pages:
      - title: Sandhill cranes on the Platte
        text: >-
          Each spring hundreds of thousands of sandhill cranes pause along Nebraska's Platte River.
          The birds feed on leftover corn by day and roost in shallow water at night. After several
          weeks the flocks resume their migration to northern breeding grounds, where each crane
          pair claims a patch of wetland for its nest.
      - title: Saving the whooping crane
        text: >-
          North America's tallest bird had dwindled to about twenty individuals by the early 1940s.
          Wetland protection and captive breeding have since raised whooping crane numbers into the
          hundreds. The main wild flock nests in northern Canada and migrates to the Texas coast,
          spending the winter in salt marshes. The species remains endangered.
      - title: Dancing in the snow
        text: >-
          On Hokkaido, red-crowned cranes gather in winter to bow, leap and spread their wings. The
          dance strengthens the bond between a breeding pair, which may last for life. This crane
          species was once feared lost from Japan, but a few birds survived in the Kushiro marshes,
          and feeding by farmers helped the flock recover.
      - title: Crane or heron?
        text: >-
          Both are tall wetland birds with long legs, but they are easy to separate in flight. A
          crane holds its neck straight out, while a heron folds it back. Cranes nest on the ground
          and feed in flocks outside the breeding season. Most heron species nest in trees and stalk
          fish alone.
      - title: Over the Himalayas
        text: >-
          The demoiselle is the smallest crane species, yet its migration is among the hardest.
          Flocks that breed on the grasslands of Mongolia cross high Himalayan passes to spend the
          winter in India. The birds face thin air, storms and eagles on the flight. Thousands
          gather at Khichan in Rajasthan, where villagers put out grain.
      - title: A call that carries for miles
        text: >-
          The common crane owes its trumpeting voice to a long windpipe coiled within the
          breastbone. Breeding pairs call in duet across the marsh to defend their nesting
          territory. During migration the birds keep in touch constantly, and a flock is often heard
          well before its line of beating wings comes into sight.
      - title: Raising chicks in a marsh
        text: >-
          A crane usually lays two eggs on a mound of plants surrounded by shallow water. Both
          parent birds tend the nest for about a month. The chicks can walk and swim soon after
          hatching, but need many weeks to grow flight feathers. In migratory species, they learn
          the route to winter wetlands from their parents.
      - title: The golden crest of East Africa
        text: >-
          The grey crowned crane, Uganda's national bird, wears a spray of stiff golden feathers.
          Unlike most cranes it can roost in trees, gripping branches with a long hind toe. Pairs
          nest in wetlands and feed on seeds and insects in nearby grassland. Drainage of breeding
          marshes has helped make the species endangered.
  machine:
    name: Crane, the lifting machine
    pages:
      - title: How a tower crane grows
        text: >-
          A tower crane can raise its own mast as a building rises. A hydraulic climbing frame lifts
          the top, leaving a gap into which the crew slides a new steel section. Ties secure the
          mast to the structure. Concrete counterweights balance the long jib, which carries loads
          to every corner of the construction site.
      - title: Reading a load chart
        text: >-
          The weight a crane can lift falls sharply as the hook moves outward. A load chart lists
          the safe capacity for each boom length and radius. Before hoisting, the operator adds the
          weight of slings and rigging to the load itself. A machine rated at a hundred tonnes may
          manage only a few at full reach.
      - title: Setting up a mobile crane
        text: >-
          A mobile crane drives to the construction site and can be lifting within hours. The
          operator extends outriggers onto mats, levels the machine and raises a telescopic boom
          with hydraulic cylinders. Firm ground is essential, because a buried drain or soft fill
          can give way under the combined weight of counterweights and load.
      - title: Giants of the container port
        text: >-
          A ship-to-shore gantry crane runs on rails along the quay, its steel boom reaching across
          the vessel. The operator lowers a spreader that locks onto a container's four corners,
          then hoists the load clear. A skilled crew can lift about thirty boxes an hour, each
          weighing as much as thirty tonnes.
      - title: Treadwheels and cathedrals
        text: >-
          Medieval builders lifted stone with a wooden crane powered by people walking inside a
          large wheel. The axle wound a rope over a pulley, allowing one or two workers to hoist
          loads many times their own weight. These machines were moved upward as construction
          progressed, and a few still stand in cathedral roofs.
      - title: A day in the cab
        text: >-
          A tower crane operator begins the shift with a long climb and checks of the brakes, cables
          and hook. Much lifting is done out of sight, guided by radio from the construction site
          below. When wind makes loads unsafe, work stops and the jib is left free to swing like a
          weather vane.
      - title: Lifting on the factory floor
        text: >-
          An overhead crane travels on rails fixed high along the walls of a workshop. Its hoist
          runs across a steel bridge, so the hook can reach almost any spot without blocking the
          floor. Operators use such machines to lift heavy loads ranging from engine blocks to
          ladles holding hundreds of tonnes of molten iron.
      - title: Crawlers for the heaviest jobs
        text: >-
          A crawler crane spreads its weight over two broad tracks and can creep forward with a load
          on the hook. Its steel lattice boom arrives at the construction site in sections, along
          with many tonnes of counterweight. These machines lift bridge beams and wind turbine
          parts, though assembling one can take days.
  origami:
    name: The paper crane
    pages:
      - title: Folding your first paper crane
        text: >-
          Begin with a square of thin paper and crease it along both diagonals and both centre
          lines. Collapse it into a smaller square, then make a petal fold on each side. Narrow the
          two lower points and reverse them upward for the neck and tail. Fold the head, open the
          wings, and the origami crane is done.
      - title: A thousand cranes for a wish
        text: >-
          In Japanese tradition, folding a thousand paper cranes expresses a wish for health or long
          life. The finished origami is threaded on strings and called senbazuru. Classmates or
          relatives often share the work, each folding one crane after another from small coloured
          squares, and present the bundle as a gift to someone who is ill.
      - title: Sadako Sasaki's paper cranes
        text: >-
          Sadako Sasaki was two when the atomic bomb fell on Hiroshima. Ten years later, in hospital
          with leukaemia, she folded cranes from medicine wrappers and any other paper she could
          find. She died in 1955. Her story made the origami crane a symbol of peace, and children
          still send thousands to the city's memorial.
      - title: Choosing paper that holds a crease
        text: >-
          Ordinary origami paper, coloured on one side and fifteen centimetres square, is ideal for
          learning the crane. Japanese washi has long fibres that survive repeated folding and give
          a softer finish. Foil keeps sharp creases but shows every mistake. Whatever sheet you
          choose, check that it is truly square before making the first fold.
      - title: Many cranes from one sheet
        text: >-
          A Japanese book printed in 1797 shows forty-nine designs for connected paper cranes. The
          folder cuts a single sheet into smaller squares, leaving tiny bridges at the corners, then
          folds each into a crane. This branch of origami, called renzuru, calls for strong washi,
          since one careless tug can separate the whole chain.
      - title: Origami for a wedding
        text: >-
          Some Japanese American couples, especially in Hawaii, display 1,001 paper cranes at their
          wedding. The months of folding stand for the patience that marriage requires. Each crane
          is commonly made from a square of gold foil, and the origami may afterwards be arranged
          flat as a family crest and framed as a keepsake.
      - title: The geometry in the creases
        text: >-
          Unfold an origami crane and the paper reveals a symmetrical pattern of creases. Wherever
          they meet inside the square, a flat model obeys a simple rule: the numbers of mountain and
          valley folds differ by two. Teachers use the traditional Japanese design to introduce
          angles and symmetry with nothing more than a sheet of paper.
      - title: Making a hanging mobile
        text: >-
          To hang a paper crane, pass a threaded needle up through the opening underneath and out at
          the centre of its back. A small bead keeps the knot from tearing through. Fold a dozen
          from squares of different colours, space them along strings and tie the origami to a hoop
          away from direct sunlight.
