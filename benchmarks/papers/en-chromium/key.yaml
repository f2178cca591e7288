# Model-written and model-labelled.
- number: "1"
  text: |
    What is the value of $-3^{2}+(-2)^{3}\div(-4)$?
    A. $-11$   B. $-7$   C. $7$   D. $11$
  needs: computation
  reference: |
    -3^2 = -9 and (-2)^3 = -8
    -9 + (-8) ÷ (-4) = -9 + 2 = -7
    Answer: B
  right: |
    -9 + -8/-4
    -9+2 = -7 so B
  wrong: |
    -3^2=9
    -8/-4=2
    9+2=11
    D
  mistake: Treats -3^2 as (-3)^2 = 9.
- number: "2"
  text: |
    Which expression is equivalent to $\frac{(2x^{3}y)^{3}}{4x^{5}y^{4}}$ for all nonzero values of $x$ and $y$?
    A. $\frac{3x^{4}}{2y}$   B. $\frac{2x}{y}$   C. $\frac{2x^{4}}{y}$   D. $2x^{4}y$
  needs: computation
  reference: |
    (2x^3 y)^3 = 8x^9 y^3
    8x^9 y^3 / (4x^5 y^4) = 2x^4/y
    Answer: C
  right: |
    c
  wrong: |
    top is 8x^6y^3
    8/4=2, x^6/x^5=x and one y left on the bottom
    2x/y its B
  mistake: Adds the exponents in (x^3)^3 instead of multiplying them.
- number: "3"
  text: |
    Which of the following numbers is irrational?
    A. $\sqrt{\frac{49}{81}}$   B. $\sqrt[3]{-64}$   C. $0.\overline{27}$   D. $\sqrt{40}$
  needs: meaning
  reference: |
    A is 7/9, B is -4 and C is 3/11, so all three are rational.
    40 is not a perfect square, so sqrt(40) is irrational.
    Answer: D
  right: |
    D because 40 isn’t a perfect square. The others are 7/9, -4 and a repeating decimal
  wrong: |
    C bc the decimal goes on forever
  mistake: Thinks a repeating decimal is irrational because it does not end.
- number: "4"
  text: |
    The slope of the line that passes through $(-3,7)$ and $(5,1)$ is ________.
  needs: meaning
  reference: |
    m = (1 - 7)/(5 - (-3))
    m = -6/8 = -3/4
  right: |
    down 6 right 8 so -0.75
  wrong: |
    m = (5+3)/(1-7) = 8/-6 = -4/3
  mistake: Computes run over rise instead of rise over run.
- number: "5"
  text: |
    Written in scientific notation, $(8.4\times10^{7})(5\times10^{-3})=$ ________.
  needs: computation
  reference: |
    8.4 × 5 = 42 and 10^7 × 10^(-3) = 10^4
    42 × 10^4 = 4.2 × 10^5
  right: |
    4.2 x 10^5
  wrong: |
    8.4*5=42
    7+-3=4
    42 x 10^4
  mistake: Right value, but not in scientific notation because 42 is not between 1 and 10.
- number: "6"
  part: "a"
  text: |
    Evaluate each expression. Do not use decimals.
    $2\frac{1}{4}-\frac{5}{6}\div\left(-\frac{2}{3}\right)$
  needs: computation
  reference: |
    5/6 ÷ (-2/3) = 5/6 × (-3/2) = -5/4
    9/4 - (-5/4) = 14/4
    = 7/2
  right: |
    keep change flip 5/6 * -3/2 = -15/12 = -1 1/4
    2 1/4 + 1 1/4 = 3 1/2
  wrong: |
    27/12 - 10/12 = 17/12
    17/12 * -3/2 = -51/24
    = -17/8
  mistake: Subtracts before dividing.
- number: "6"
  part: "b"
  text: |
    Evaluate each expression. Do not use decimals.
    $\sqrt{75}-2\sqrt{12}+\frac{18}{\sqrt{3}}$
  needs: computation
  reference: |
    sqrt(75) = 5sqrt(3)
    2sqrt(12) = 4sqrt(3)
    18/sqrt(3) = 6sqrt(3)
    5sqrt(3) - 4sqrt(3) + 6sqrt(3) = 7sqrt(3)
  right: |
    5√3 - 4√3 + 18√3/3
    = √3 + 6√3
    = 7√3
  wrong: |
    sqrt75 = 5sqrt3
    2sqrt12 = 2*4sqrt3 = 8sqrt3
    18/sqrt3 = 6sqrt3
    5-8+6=3 so 3sqrt3
  mistake: Takes 4 out of sqrt(12) instead of its square root, 2.
- number: "6"
  part: "c"
  text: |
    Evaluate each expression. Do not use decimals.
    $\left(\frac{2}{3}\right)^{-2}-5^{0}+\sqrt[3]{-27}$
  needs: computation
  reference: |
    (2/3)^(-2) = 9/4, 5^0 = 1, and the cube root of -27 is -3
    9/4 - 1 - 3 = -7/4
  right: |
    (3/2)^2 - 1 + (-3)
    = 9/4 - 16/4
    = -7/4
  wrong: |
    9/4 - 0 - 3
    9/4-12/4
    -3/4
  mistake: Uses 5^0 = 0.
- number: "7"
  text: |
    Expand and simplify $(3x-4)^{2}-(x+2)(2x-5)$. Write your answer in standard form.
  needs: computation
  reference: |
    (3x - 4)^2 = 9x^2 - 24x + 16
    (x + 2)(2x - 5) = 2x^2 - x - 10
    9x^2 - 24x + 16 - 2x^2 + x + 10
    = 7x^2 - 23x + 26
  right: |
    FOIL both
    9x²-12x-12x+16-(2x²-5x+4x-10)
    9x²-24x+16-2x²+x+10
    7x²-23x+26
  wrong: |
    9x^2-24x+16 - (2x^2-x-10)
    =9x^2-24x+16-2x^2-x-10
    =7x^2-25x+6
  mistake: Distributes the minus sign to the first term only.
- number: "8"
  part: "a"
  text: |
    Factor each polynomial completely.
    $3x^{3}-48x$
  needs: computation
  reference: |
    3x^3 - 48x = 3x(x^2 - 16)
    = 3x(x + 4)(x - 4)
  right: |
    gcf 3x -> 3x(x^2-16)
    diff of squares -> 3x(x-4)(x+4)
  wrong: |
    The GCF is 3x.
    Answer: 3x(x^2 - 16)
  mistake: Stops before factoring the difference of squares.
- number: "8"
  part: "b"
  text: |
    Factor each polynomial completely.
    $6x^{2}+7x-20$
  needs: computation
  reference: |
    ac = -120; 15 and -8 have product -120 and sum 7
    6x^2 + 15x - 8x - 20
    = 3x(2x + 5) - 4(2x + 5)
    = (3x - 4)(2x + 5)
  right: |
    i did guess and check
    (2x+5)(3x-4)
    middle is -8x+15x=7x ✓
  wrong: |
    2*3=6 and 5*4=20, 15-8=7
    (2x-5)(3x+4)
  mistake: Swaps the signs, which gives a middle term of -7x.
- number: "9"
  text: |
    Simplify $\frac{x^{2}-9}{x^{2}+5x+6}\div\frac{x-3}{4x}$. Then evaluate the result when $x=-\frac{1}{2}$.
  needs: computation
  reference: |
    (x - 3)(x + 3)/((x + 2)(x + 3)) × 4x/(x - 3)
    = 4x/(x + 2)
    At x = -1/2: -2/(3/2) = -4/3
  right: |
    (x+3)(x-3)/((x+3)(x+2)) * 4x/(x-3)
    x+3 and x-3 cancel, leaves 4x/(x+2)
    plug in: -2/1.5 = -4/3
  wrong: |
    flip and cancel to get 4x/(x+2)
    4(-1/2) = -2
    -1/2+2 = 5/2
    -2 ÷ 5/2 = -4/5
  mistake: Simplifies correctly, then computes -1/2 + 2 as 5/2.
- number: "10"
  part: "a"
  text: |
    Solve each equation for $x$.
    $\frac{2x-1}{3}-\frac{x+6}{5}=-2$
  needs: computation
  reference: |
    Multiply by 15: 5(2x - 1) - 3(x + 6) = -30
    7x - 23 = -30
    7x = -7
    x = -1
  right: |
    times everything by 15
    10x-5-3x-18=-30
    7x=-7
    x=-1
  wrong: |
    5(2x-1)-3(x+6)=-2
    10x-5-3x-18=-2
    7x=21
    x=3
  mistake: Does not multiply the right side by 15.
- number: "10"
  part: "b"
  text: |
    Solve each equation for $x$.
    $|2x-7|+4=15$
  needs: computation
  reference: |
    |2x - 7| = 11
    2x - 7 = 11 or 2x - 7 = -11
    x = 9 or x = -2
  right: |
    |2x-7|=11
    2x=7+11=18 or 2x=7-11=-4
    {-2, 9}
  wrong: |
    2x-7+4=15 so 2x=18, x=9
    2x-7+4=-15 so 2x=-12, x=-6
    x=9 and x=-6
  mistake: Splits into two cases before isolating the absolute value.
- number: "11"
  text: |
    Solve $\frac{x}{x-4}+\frac{2}{x+1}=\frac{20}{x^{2}-3x-4}$. Check for extraneous solutions.
  needs: computation
  reference: |
    x^2 - 3x - 4 = (x - 4)(x + 1), so x cannot be 4 or -1
    x(x + 1) + 2(x - 4) = 20
    x^2 + 3x - 28 = 0
    (x + 7)(x - 4) = 0
    x = 4 is extraneous
    x = -7
  right: |
    LCD (x-4)(x+1)
    x^2+x+2x-8=20
    x^2+3x-28=0
    x=-7 or 4
    cant use 4 it makes the bottom 0
    so just x=-7
  wrong: |
    x(x + 1) + 2(x - 4) = 20
    x² + 3x - 28 = 0
    (x + 7)(x - 4) = 0
    x = -7, x = 4
  mistake: Keeps the extraneous solution x = 4.
- number: "12"
  text: |
    Find all real solutions of $4x^{2}=26x$.
  needs: computation
  reference: |
    4x^2 - 26x = 0
    2x(2x - 13) = 0
    x = 0 or x = 13/2
  right: |
    4x^2-26x=0
    x(4x-26)=0
    x=0 or x=26/4=6.5
  wrong: |
    divide both sides by x
    4x=26
    x=13/2
  mistake: Divides by x and loses the root x = 0.
- number: "13"
  text: |
    Solve $2x^{2}-6x-3=0$. Write your solutions in simplest radical form.
  needs: computation
  reference: |
    a = 2, b = -6, c = -3
    b^2 - 4ac = 36 + 24 = 60
    x = (6 ± sqrt(60))/4 = (6 ± 2sqrt(15))/4
    x = (3 ± sqrt(15))/2
  right: |
    completing the square
    x^2-3x=3/2
    x^2-3x+9/4=15/4
    (x-3/2)^2=15/4
    x = 3/2 +/- sqrt(15)/2
  wrong: |
    a=2 b=-6 c=-3
    x=(6±√(36-24))/4
    x=(6±2√3)/4
    x=(3±√3)/2
  mistake: 'Sign error in the discriminant: 36 - 24 instead of 36 + 24.'
- number: "14"
  text: |
    Solve the system of equations. Write the solution as an ordered pair.
    $\begin{cases}3x+4y=-1\\5x-6y=30\end{cases}$
  needs: computation
  reference: |
    First equation times 3: 9x + 12y = -3
    Second equation times 2: 10x - 12y = 60
    Add: 19x = 57, so x = 3
    9 + 4y = -1, so y = -5/2
    (3, -5/2)
  right: |
    top x5: 15x+20y=-5
    bottom x3: 15x-18y=90
    subtract 38y=-95
    y=-2.5
    3x-10=-1, x=3
    (3,-2.5)
  wrong: |
    9x+12y=-3
    10x-12y=60
    19x=57
    x=3
    9+4y=-1
    4y=8
    y=2
    (3,2)
  mistake: Adds 9 to the right side instead of subtracting it when finding y.
- number: "15"
  part: "a"
  text: |
    Solve each inequality.
    $5-\frac{3}{4}x\ge\frac{x+20}{2}$
  needs: computation
  reference: |
    Multiply by 4: 20 - 3x ≥ 2x + 40
    -5x ≥ 20
    x ≤ -4
  right: |
    20-3x >= 2x+40
    -20 >= 5x
    -4 >= x
  wrong: |
    mult by 4
    20-3x ≥ 2x+40
    -5x ≥ 20
    x ≥ -4
  mistake: Does not reverse the inequality when dividing by -5.
- number: "15"
  part: "b"
  text: |
    Solve each inequality.
    $|3x+2|<11$
  needs: computation
  reference: |
    -11 < 3x + 2 < 11
    -13 < 3x < 9
    -13/3 < x < 3
  right: |
    3x+2<11 and 3x+2>-11
    x<3 and x>-13/3
    interval (-13/3, 3)
  wrong: |
    3x+2<11
    3x<9
    x<3
  mistake: Solves only one side and loses the lower bound.
- number: "16"
  text: |
    The Fairmont band sold 86 items at a fundraiser. Each soft pretzel cost 3 dollars and each slice of pie cost 5 dollars. Nothing else was sold, and the band collected 328 dollars. How many of each item did the band sell?
  needs: meaning
  reference: |
    Let p be the number of pretzels and s the number of slices.
    p + s = 86 and 3p + 5s = 328
    3(86 - s) + 5s = 328
    2s = 70, so s = 35 and p = 51
    51 pretzels and 35 slices of pie
  right: |
    If they were all pretzels it would be 86*3 = $258. Thats $70 short and each pie adds $2 so 35 slices of pie. 86-35 = 51 pretzels
  wrong: |
    x+y=86
    3x+5y=328
    3x+3y=258
    2y=70
    y=35 x=51
    35 pretzels and 51 pies
  mistake: Mixes up which variable stands for which item in the final answer.
- number: "17"
  text: |
    Marisol rides her bike $3\frac{1}{2}$ miles to the library at an average speed of 10 miles per hour. She rides home along the same route at 14 miles per hour. How many minutes does she spend riding in all?
  needs: meaning
  reference: |
    To the library: 3.5/10 = 0.35 hour
    Home: 3.5/14 = 0.25 hour
    0.6 hour × 60 = 36 minutes
  right: |
    10mph is 6 min a mile so 3.5*6=21 min there
    back 3.5/14 = 1/4 hr = 15 min
    21+15=36 mins
  wrong: |
    t=d/r
    3.5/10=.35
    3.5/14=.25
    .35+.25=.60
    60 minutes
  mistake: Reads 0.60 hour as 60 minutes.
- number: "18"
  text: |
    A rectangular dog run has an area of $135\,\text{ft}^{2}$. Its length is 3 feet less than twice its width. How many feet of fencing are needed to enclose all four sides?
  needs: meaning
  reference: |
    Let w be the width in feet; the length is 2w - 3.
    w(2w - 3) = 135
    2w^2 - 3w - 135 = 0
    (2w + 15)(w - 9) = 0
    The width is positive, so w = 9 and the length is 15.
    Perimeter = 2(9 + 15) = 48 feet
  right: |
    2w^2-3w-135=0
    w=(3+-sqrt1089)/4 = (3+-33)/4
    w=9 (cant be -7.5)
    l=15
    9+9+15+15 = 48 ft
  wrong: |
    w(2w-3)=135
    (2w+15)(w-9)=0
    w=9, l=2(9)-3=15
    fence = 9+15 = 24 feet
  mistake: Adds only one length and one width for the perimeter.
- number: "19"
  text: |
    A skateboard is on sale for $25\%$ off. After $8\%$ sales tax is added to the sale price, Devon pays 97.20 dollars. What was the original price of the skateboard, before the discount and tax?
  needs: meaning
  reference: |
    Let p be the original price in dollars.
    1.08 × 0.75p = 97.20
    0.81p = 97.20
    p = 120
    The original price was 120 dollars.
  right: |
    Before tax: 97.20 / 1.08 = 90
    90 is 75% of the price, so 90 / .75 = 120
    It was $120.
  wrong: |
    97.20/1.08=90
    25% of 90 is 22.50
    90+22.50= $112.50
  mistake: Adds 25% of the sale price instead of dividing by 0.75.
- number: "20"
  text: |
    Segments $\overline{JK}$ and $\overline{RS}$ lie on different lines and intersect at $M$, the midpoint of both segments. Prove that $\overline{JR}\parallel\overline{KS}$.
  needs: proof
  reference: |
    JM = KM and RM = SM (definition of midpoint)
    Angle JMR = angle KMS (vertical angles)
    Triangle JMR ≅ triangle KMS (SAS)
    Angle RJM = angle SKM (CPCTC)
    These are alternate interior angles for transversal JK.
    JR ∥ KS (converse of the alternate interior angles theorem)
  right: |
    M is the midpoint of both so JM=MK and RM=MS. <JMR=<KMS bc vertical angles. so triangles JMR and KMS are congruent by SAS. then <JRM=<KSM by cpctc, and those are alt interior angles on transversal RS so JR || KS
  wrong: |
    1. JM=KM, RM=SM (midpoint)
    2. <RJM = <SKM (alternate interior angles)
    3. <JMR = <KMS (vertical)
    4. tri JMR = tri KMS (ASA)
    5. JR || KS (the alt int angles are equal)
  mistake: 'Circular: step 2 assumes the lines are parallel, which is what must be proved.'
- number: "21"
  text: |
    In $\triangle ABC$, point $D$ lies on $\overline{AC}$ so that $DA=DB=DC$. Prove that $m\angle ABC=90^{\circ}$.
  needs: proof
  reference: |
    DA = DB, so m∠DAB = m∠DBA = x (base angles theorem)
    DB = DC, so m∠DBC = m∠DCB = y (base angles theorem)
    m∠ABC = x + y (angle addition)
    x + (x + y) + y = 180° (triangle sum theorem)
    x + y = 90°, so m∠ABC = 90°
  right: |
    DA=DB=DC so A, B and C are all on one circle with center D.
    D is on AC so AC is a diameter.
    Angle ABC is an inscribed angle that cuts off a semicircle, so it is half of 180 = 90 degrees.
  wrong: |
    DA=DC given
    DB=DB reflexive
    angle ADB = angle CDB = 90 because they are a linear pair
    so both little triangles are isosceles right triangles and ABD=45, CBD=45
    45+45=90
  mistake: Claims the angles of a linear pair are each 90°; they are only supplementary.
