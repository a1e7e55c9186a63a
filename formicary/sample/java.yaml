senses:
  island:
    name: Java, the island
    pages:
      - title: The world's most populous island
        text: >-
          More than 150 million people live on Java, over half the population of Indonesia. The
          island lies between Sumatra and Bali and stretches for about a thousand kilometres.
          Volcanoes run along its spine, while rice fields and great cities, including Jakarta,
          Surabaya and Bandung, crowd the plains and valleys below.
      - title: Climbing Borobudur
        text: >-
          Borobudur, in central Java, is the largest Buddhist temple in the world. It was built of
          volcanic stone around the ninth century. Pilgrims circle galleries of carved reliefs
          before reaching terraces of bell-shaped stupas. An easy trip from the city of Yogyakarta,
          it is among the most visited monuments on the island and in all Indonesia.
      - title: Living beneath Merapi
        text: >-
          Mount Merapi is one of Indonesia's most active volcanoes, and it stands just north of the
          city of Yogyakarta on Java. Eruptions in 2010 killed more than three hundred people.
          Villagers nevertheless return to its slopes, where ash renews some of the island's richest
          soil for growing rice and vegetables.
      - title: Sunrise over Mount Bromo
        text: >-
          Travellers in eastern Java set out long before dawn to see Bromo smoking within its vast
          caldera. The volcano rises from a plain of grey sand, with Semeru, the island's highest
          mountain, behind it. The Tenggerese people, a Hindu community in mostly Muslim Indonesia,
          throw offerings into the crater at an annual festival.
      - title: Across Java by train
        text: >-
          Railways begun under Dutch colonial rule still offer a fine way to cross Java. Trains
          leave Jakarta for Yogyakarta and Surabaya, passing villages, rice terraces and distant
          volcanoes. At the island's eastern tip, travellers can catch a ferry to Bali. Indonesia's
          first high-speed line opened between Jakarta and Bandung in 2023.
      - title: The kingdom of Majapahit
        text: >-
          Founded in eastern Java in 1293, Majapahit grew rich on rice and the spice trade. At its
          height the Hindu-Buddhist kingdom claimed tribute from islands across much of modern
          Indonesia. Brick temples, gateways and bathing pools survive at Trowulan, the site of its
          capital city, southwest of present-day Surabaya.
      - title: Gamelan and shadow puppets
        text: >-
          In the royal cities of central Java, a shadow play can last all night. One puppeteer
          voices every character while a gamelan orchestra of bronze gongs accompanies the story.
          The palaces of Yogyakarta and Surakarta have long supported these Javanese arts, which are
          taught across the island and elsewhere in Indonesia.
      - title: The wild western tip
        text: >-
          Ujung Kulon National Park preserves some of the last lowland rainforest on Java. The
          peninsula was swept by waves when the volcano Krakatoa erupted in 1883, and few people
          returned. Far from the island's crowded cities, it now shelters the only remaining Javan
          rhinos, guarded by Indonesia's park rangers.
  language:
    name: Java, the programming language
    pages:
      - title: From Oak to Java
        text: >-
          James Gosling and colleagues at Sun Microsystems began designing a programming language
          for consumer devices in 1991. First called Oak, it was released as Java in 1995. Its
          promise was that compiled code would run on any computer with a virtual machine. Oracle
          took over stewardship of the platform when it bought Sun in 2010.
      - title: Inside the virtual machine
        text: >-
          The Java compiler turns source code into bytecode, stored in class files. A virtual
          machine, the JVM, loads those classes and watches the program run, translating its busiest
          methods into fast native instructions. Other programming languages, including Kotlin and
          Scala, target the same platform and can call the same libraries.
      - title: Classes, objects and interfaces
        text: >-
          A Java program is organised into classes, each describing the fields and methods of its
          objects. A class may extend only one parent but can implement many interfaces. The
          language is statically typed, so the compiler checks that code calls only methods that
          exist, catching many mistakes before the application ever runs.
      - title: Taking out the garbage
        text: >-
          Java programmers create objects freely and leave the virtual machine to reclaim their
          memory. A garbage collector finds whatever the running program can no longer reach. The
          JVM offers several collectors, trading throughput against pauses. Applications can still
          leak memory if their code keeps references to objects it no longer needs.
      - title: Building with Maven and Gradle
        text: >-
          Few Java developers call the compiler directly. Maven or Gradle downloads the libraries a
          project needs, compiles its source code, runs the tests and packs the classes into a JAR
          file. Maven describes an application in XML, while Gradle uses build scripts written in a
          programming language such as Kotlin or Groovy.
      - title: Threads by the million
        text: >-
          Java has supported threads since its first release, but each traditionally tied up an
          operating system thread. Virtual threads, finalised in version 21, are scheduled by the
          JVM and need far less memory. Programmers can write simple blocking code for every
          request, and a server application can still handle huge numbers of connections.
      - title: Lambdas and streams
        text: >-
          Java 8 changed the style of the language in 2014. Lambda expressions let programmers pass
          a small piece of code to a method without writing a whole class. The streams library uses
          them to filter, transform and collect objects, replacing many loops with a pipeline whose
          types the compiler can still check.
      - title: The dreaded null pointer
        text: >-
          Calling a method on a null reference makes a Java program throw a NullPointerException.
          The compiler does not prevent it, so developers check arguments early or return an
          Optional object when a value may be absent. Recent versions of the JVM say which variable
          was null, making the faulty code easier to find.
  coffee:
    name: Java, the coffee
    pages:
      - title: Why coffee is called java
        text: >-
          Dutch traders began shipping coffee from Java to Amsterdam in 1711. The beans became so
          familiar that the name on the sacks turned into a word for the drink itself. In American
          slang a cup of java now means any coffee at all, regardless of where it was grown or how
          it was roasted and brewed.
      - title: Mocha Java, an early blend
        text: >-
          One of the oldest coffee blends pairs beans from Yemen, once shipped through the port of
          Mocha, with arabica from Java. The first brings a fruity, winey flavour and the second
          adds body. No chocolate is involved. Modern roasters often substitute Ethiopian or
          Sumatran beans while aiming for the same balance in the cup.
      - title: Tasting estate arabica
        text: >-
          Much of Java's best known arabica coffee grows on old estates around the Ijen plateau. The
          beans are usually washed, giving a cleaner cup than many Sumatran lots. Expect a full
          body, gentle acidity and flavours of cocoa, herbs and spice. A medium roast preserves the
          sweetness and suits most ways of brewing.
      - title: Leaf rust and the rise of robusta
        text: >-
          In the late nineteenth century a fungus devastated the arabica coffee plantations of Java.
          Growers eventually replanted with robusta, which resists leaf rust and thrives at lower
          altitudes. Its beans contain about twice the caffeine and brew a more bitter cup. Roasters
          value them for instant coffee and for the crema they give espresso.
      - title: Old Brown and the taste of age
        text: >-
          Coffee once spent months in the holds of sailing ships, and drinkers grew fond of the
          result. Old Brown Java imitates that voyage by storing unroasted beans for years. They
          darken and lose acidity, developing a woody, spicy flavour. After roasting, they make a
          heavy cup that some people love and others find musty.
      - title: Brewing java in a French press
        text: >-
          For a rich morning cup of java, grind freshly roasted beans coarsely and use about sixty
          grams of coffee per litre. Pour on water just off the boil, let it brew for four minutes
          and press gently. The metal filter lets oils through, giving more body and a rounder
          flavour than paper does.
      - title: Kopi tubruk, grounds and all
        text: >-
          The everyday way to brew coffee in Java needs no filter. Finely ground beans, often darkly
          roasted robusta, go straight into a glass with sugar and boiling water. After a few
          minutes the grounds settle, leaving a thick, sweet drink with a smoky flavour. Sip slowly
          and leave the last mouthful in the cup.
      - title: Roasting green beans at home
        text: >-
          Green Java coffee smells grassy until heat transforms it. Keep the beans moving as they
          turn yellow and then brown, and listen for the first crack. Stopping soon afterwards
          preserves acidity, while a darker roast brings bittersweet flavour to the cup. Cool them
          quickly and wait a day or two before grinding and brewing.
