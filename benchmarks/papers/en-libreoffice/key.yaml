# Model-written and model-labelled.
- number: "1"
  text: |
    The value of $-3^{2}-4\times(-5)+(-2)^{3}$ is
    A. $-37$
    B. $3$
    C. $19$
    D. $21$
  needs: computation
  reference: |
    -3^2 = -9, -4 × (-5) = 20, (-2)^3 = -8
    -9 + 20 - 8 = 3
    B
  right: |
    -9+20-8=3 so B
  wrong: |
    9 + 20 - 8 = 21
    D
  mistake: |
    Takes -3^2 as 9 instead of -9.

- number: "2"
  text: |
    Which of the following is equal to $\sqrt{98}-\sqrt{18}$?
    A. $\sqrt{80}$
    B. $4$
    C. $4\sqrt{2}$
    D. $10\sqrt{2}$
  needs: computation
  reference: |
    sqrt(98) = 7 sqrt(2) and sqrt(18) = 3 sqrt(2)
    7 sqrt(2) - 3 sqrt(2) = 4 sqrt(2)
    C
  right: |
    c
  wrong: |
    A because 98-18 is 80
  mistake: |
    Subtracts the numbers under the root signs.

- number: "3"
  text: |
    The gradient of the line through the points $(-3,7)$ and $(5,1)$ is
    A. $-\frac{3}{4}$
    B. $-\frac{4}{3}$
    C. $\frac{3}{4}$
    D. $-3$
  needs: meaning
  reference: |
    m = (1 - 7)/(5 - (-3))
    = -6/8 = -3/4
    A
  right: |
    rise = -6, run = 8
    m = -6/8 = -0.75
    Answer: A
  wrong: |
    m=(5+3)/(1-7)=8/-6=-4/3
    (B)
  mistake: |
    Uses run over rise.

- number: "4"
  text: |
    The exact value of $\sqrt[3]{-64}+\sqrt{\frac{9}{25}}$ is __________.
  needs: computation
  reference: |
    cube root of -64 = -4 and sqrt(9/25) = 3/5
    -4 + 3/5 = -17/5
  right: |
    -3.4
  wrong: |
    -4 + 3/5 = -4 3/5
  mistake: |
    Joins -4 and +3/5 into the mixed number -4 3/5; the sum is -3 2/5.

- number: "5"
  text: |
    Written in scientific notation, $\frac{1.8\times10^{4}}{3\times10^{-3}}$ is __________.
  needs: computation
  reference: |
    1.8 ÷ 3 = 0.6 and 10^4 ÷ 10^(-3) = 10^7
    0.6 × 10^7 = 6 × 10^6
  right: |
    6 x 10^6
  wrong: |
    0.6 x 10^7
  mistake: |
    The value is right but it is not in scientific notation.

- number: "6"
  text: |
    If $p=-4$ and $q=7$, then $|p-q|-2|p|$ equals __________.
  needs: computation
  reference: |
    |-4 - 7| - 2|-4|
    = 11 - 8
    = 3
  right: |
    |-11| - 2x4 = 11-8 = 3
  wrong: |
    11 - 2(-4) = 19
  mistake: |
    Takes |-4| as -4.

- number: "7"
  part: "a"
  text: |
    Evaluate, giving each answer in simplest form.
    $2\frac{1}{4}-\frac{5}{6}\div\left(-\frac{10}{3}\right)$
  needs: computation
  reference: |
    5/6 ÷ (-10/3) = 5/6 × (-3/10) = -1/4
    9/4 - (-1/4) = 10/4
    = 5/2
  right: |
    keep change flip 5/6 x -3/10 = -15/60 = -1/4
    2 1/4 + 1/4 = 2 1/2
  wrong: |
    9/4 - 5/6 = 27/12 - 10/12 = 17/12
    17/12 x -3/10 = -51/120
    = -17/40
  mistake: |
    Subtracts before dividing.

- number: "7"
  part: "b"
  text: |
    Evaluate, giving each answer in simplest form.
    $\left(\frac{2}{3}\right)^{-2}+7^{0}-2^{-3}$
  needs: computation
  reference: |
    = 9/4 + 1 - 1/8
    = 18/8 + 8/8 - 1/8
    = 25/8
  right: |
    (3/2)^2=9/4
    7^0=1
    2^-3=1/8
    18/8+8/8-1/8=25/8 or 3 and 1/8
  wrong: |
    = 9/4 + 0 - 1/8
    = 18/8 - 1/8
    = 17/8
  mistake: |
    Takes 7^0 as 0.

- number: "8"
  text: |
    Simplify $\frac{(2a^{3}b^{-1})^{3}}{4a^{5}b^{2}}$, writing your answer with positive indices.
  needs: computation
  reference: |
    = 8a^9 b^(-3)/(4a^5 b^2)
    = 2a^4 b^(-5)
    = 2a^4/b^5
  right: |
    top is 8a^9b^-3
    8/4=2, 9-5=4, -3-2=-5
    so 2a^4/b^5
  wrong: |
    = 6a⁹b⁻³ / (4a⁵b²)
    = 3a⁴/(2b⁵)
  mistake: |
    Works out 2^3 as 6.

- number: "9"
  part: "a"
  text: |
    Expand and simplify.
    $(4x-3)(2x+7)$
  needs: computation
  reference: |
    = 8x^2 + 28x - 6x - 21
    = 8x^2 + 22x - 21
  right: |
    FOIL
    8x²+28x-6x-21
    =8x²+22x-21
  wrong: |
    8x^2 + 28x - 6x - 21
    = 8x^2 + 34x - 21
  mistake: |
    Collects 28x - 6x as 34x.

- number: "9"
  part: "b"
  text: |
    Expand and simplify.
    $(y+6)^{2}-(y-5)(y+5)$
  needs: computation
  reference: |
    = y^2 + 12y + 36 - (y^2 - 25)
    = 12y + 61
  right: |
    (y+6)(y+6) = y^2+12y+36
    (y-5)(y+5) = y^2-25 (DOTS)
    y^2+12y+36-y^2+25
    12y+61
  wrong: |
    y^2+12y+36-y^2-25
    =12y+11
  mistake: |
    Does not apply the minus sign to the -25.

- number: "10"
  part: "a"
  text: |
    Factorise fully.
    $5k^{3}-80k$
  needs: computation
  reference: |
    = 5k(k^2 - 16)
    = 5k(k - 4)(k + 4)
  right: |
    5k(k^2-16) = 5k(k+4)(k-4)
  wrong: |
    HCF is 5k
    5k(k^2 - 16)
  mistake: |
    Stops before factorising the difference of two squares.

- number: "10"
  part: "b"
  text: |
    Factorise fully.
    $6m^{2}+11m-10$
  needs: computation
  reference: |
    = 6m^2 + 15m - 4m - 10
    = 3m(2m + 5) - 2(2m + 5)
    = (2m + 5)(3m - 2)
  right: |
    times to -60 add to 11 -> 15 and -4
    6m^2-4m+15m-10
    2m(3m-2)+5(3m-2)
    (3m-2)(2m+5)
  wrong: |
    cross method
    (2m-5)(3m+2)
  mistake: |
    The signs in the brackets are swapped, which gives -11m.

- number: "11"
  text: |
    Simplify $\frac{x^{2}-9}{x^{2}+5x}\div\frac{x-3}{2x+10}$, then find its value when $x=-4$.
  needs: computation
  reference: |
    = (x - 3)(x + 3)/(x(x + 5)) × 2(x + 5)/(x - 3)
    = 2(x + 3)/x
    When x = -4: 2(-1)/(-4) = 1/2
  right: |
    (x+3)(x-3)/(x(x+5)) * 2(x+5)/(x-3)
    the x-3 and x+5 cancel
    = (2x+6)/x
    sub in -4: (-8+6)/-4 = 0.5
  wrong: |
    = (x-3)(x+3)/(x(x+5)) × 2(x+5)/(x-3)
    = 2(x+3)/x
    x = -4 gives -2/-4 = -1/2
  mistake: |
    Divides a negative by a negative and gets a negative.

- number: "12"
  part: "a"
  text: |
    Solve each equation.
    $7-3(x-4)=2x+34$
  needs: computation
  reference: |
    7 - 3x + 12 = 2x + 34
    -5x = 15
    x = -3
  right: |
    19-3x=2x+34
    19=5x+34
    -15=5x
    x=-3
  wrong: |
    7-3x-12=2x+34
    -5-3x=2x+34
    -39=5x
    x=-7.8
  mistake: |
    Expands -3(x - 4) as -3x - 12.

- number: "12"
  part: "b"
  text: |
    Solve each equation.
    $\frac{2n+1}{3}-\frac{n-2}{4}=5$
  needs: computation
  reference: |
    4(2n + 1) - 3(n - 2) = 60
    5n + 10 = 60
    n = 10
  right: |
    times everything by 12
    8n+4-3n+6=60
    5n=50
    n=10
    check 21/3 - 8/4 = 7-2 = 5 yep
  wrong: |
    4(2n + 1) - 3(n - 2) = 5
    8n + 4 - 3n + 6 = 5
    5n = -5
    n = -1
  mistake: |
    Does not multiply the right-hand side by 12.

- number: "12"
  part: "c"
  text: |
    Solve each equation.
    $\frac{5}{x+2}=\frac{3}{x-4}$
  needs: computation
  reference: |
    5(x - 4) = 3(x + 2), where x ≠ -2 and x ≠ 4
    5x - 20 = 3x + 6
    2x = 26
    x = 13
  right: |
    Cross multiply: 5x - 20 = 3x + 6
    2x = 26
    ∴ x = 13
  wrong: |
    5(x+2)=3(x-4)
    5x+10=3x-12
    2x=-22
    x=-11
  mistake: |
    Multiplies each numerator by its own denominator.

- number: "13"
  text: |
    Solve $2x^{2}=5x+12$.
  needs: computation
  reference: |
    2x^2 - 5x - 12 = 0
    (2x + 3)(x - 4) = 0
    x = -3/2 or x = 4
  right: |
    2x^2-5x-12=0
    a=2 b=-5 c=-12
    x=(5+-sqrt(25+96))/4
    x=(5+-11)/4
    x=4 or x=-1.5
  wrong: |
    2x² - 5x - 12 = 0
    (2x+3)(x-4) = 0
    null factor law x = -3 or 4
  mistake: |
    Solves 2x + 3 = 0 as x = -3.

- number: "14"
  text: |
    Solve the simultaneous equations $\begin{cases}3x+2y=4\\5x-3y=32\end{cases}$
  needs: computation
  reference: |
    (1) × 3: 9x + 6y = 12
    (2) × 2: 10x - 6y = 64
    Add: 19x = 76, so x = 4
    12 + 2y = 4, so y = -4
    x = 4, y = -4
  right: |
    eq1 x5 15x+10y=20
    eq2 x3 15x-9y=96
    minus them 19y=-76
    y=-4
    3x-8=4 so x=4
    (4,-4)
  wrong: |
    9x+6y=12
    10x-6y=64
    19x=76
    x=4
    sub into 1: 12+2y=4
    2y=16
    y=8
    x=4, y=8
  mistake: |
    Adds 12 to the right-hand side instead of subtracting it.

- number: "15"
  text: |
    Solve the inequality $\frac{5-2x}{3}\geq x+10$.
  needs: computation
  reference: |
    5 - 2x ≥ 3x + 30
    -5x ≥ 25
    x ≤ -5
  right: |
    5-2x >= 3x+30
    -25 >= 5x
    -5 >= x
  wrong: |
    5 - 2x ≥ 3x + 30
    -5x ≥ 25
    x ≥ -5
  mistake: |
    Does not reverse the inequality when dividing by -5.

- number: "16"
  text: |
    Find all values of $x$ for which $|2x-7|+4=15$.
  needs: computation
  reference: |
    |2x - 7| = 11
    2x - 7 = 11 or 2x - 7 = -11
    x = 9 or x = -2
  right: |
    |2x-7|=11
    positive one: 2x=18, x=9
    negative one: 2x=-4, x=-2
    x=9 and -2
  wrong: |
    2x-7+4=15
    2x=18
    x=9
  mistake: |
    Leaves out the negative case and loses x = -2.

- number: "17"
  text: |
    At the school fete, the Year 9 stall sold sausages for \$3.50 each and lamingtons for \$2 each. The stall sold 180 items altogether and took \$528. How many lamingtons did the stall sell at the fete?
  needs: meaning
  reference: |
    Let n be the number of lamingtons, so 180 - n sausages were sold.
    2n + 3.5(180 - n) = 528
    630 - 1.5n = 528
    n = 68
    68 lamingtons were sold.
  right: |
    if they were all lamos thats $360
    528-360=168 extra
    each snag is 1.50 more so 168/1.5=112 snags
    180-112 = 68 lamingtons
  wrong: |
    3.5x + 2(180-x) = 528
    1.5x + 360 = 528
    1.5x = 168
    x = 112
    They sold 112 lamingtons
  mistake: |
    Gives the number of sausages as the number of lamingtons.

- number: "18"
  text: |
    Matilda rides 18 km along a rail trail at 24 km/h, then rides back the same way at 15 km/h. Find her total riding time, in hours and minutes.
  needs: meaning
  reference: |
    Out: 18/24 h = 45 min
    Back: 18/15 h = 72 min
    Total: 117 min = 1 h 57 min
  right: |
    t=d/s
    18/24=0.75
    18/15=1.2
    1.95 hrs
    .95x60=57 so 1hr 57mins
  wrong: |
    18÷24 = 0.75h
    18÷15 = 1.2h
    total 1.95h = 1h 95min = 2 hours 35 minutes
  mistake: |
    Reads 0.95 hours as 95 minutes.

- number: "19"
  text: |
    A surf shop takes 15% off the price of a wetsuit. The sale price is \$221. What was the price before the discount?
  needs: meaning
  reference: |
    85% of the original price is $221.
    221 ÷ 0.85 = 260
    The price was $260.
  right: |
    85% = 221
    5% = 13
    100% = 260
    it was $260
  wrong: |
    15% of 221 = 33.15
    221 + 33.15 = $254.15
  mistake: |
    Adds 15% of the sale price instead of dividing by 0.85.

- number: "20"
  text: |
    A rectangular chook run is 5 m longer than it is wide. Its area is $84\,\mathrm{m}^{2}$. Form an equation and use it to find the length of fencing needed to go right around the run.
  needs: meaning
  reference: |
    Let the width be w metres.
    w(w + 5) = 84
    (w + 12)(w - 7) = 0
    w = 7, since w > 0, and the length is 12 m
    Fencing = 2(7 + 12) = 38 m
  right: |
    x(x+5)=84
    x^2+5x-84=0
    (x+12)(x-7)=0
    x=7 (cant be -12)
    sides 7 and 12
    7+7+12+12=38m of fence
  wrong: |
    w(w+5) = 84
    w² + 5w - 84 = 0
    (w-7)(w+12) = 0
    w = 7, length = 12
    P = 2(7+12) = 38 m²
  mistake: |
    Gives a length in square metres.

- number: "21"
  text: |
    The line segments $AB$ and $CD$ bisect each other at $M$, and do not lie on the same line. Prove that $AC$ is parallel to $DB$.
  needs: proof
  reference: |
    In triangles AMC and BMD:
    AM = BM and CM = DM (M bisects AB and CD)
    angle AMC = angle BMD (vertically opposite angles)
    So triangle AMC ≡ triangle BMD (SAS).
    angle CAM = angle DBM (matching angles of congruent triangles)
    These are equal alternate angles, so AC is parallel to DB.
  right: |
    Join up ACBD to make a quadrilateral. Its diagonals are AB and CD and they bisect each other (given)
    so ACBD is a parallelogram (diagonals bisect test)
    AC and DB are opposite sides so AC // DB
  wrong: |
    AM=MB given
    CM=MD given
    <AMC=<BMD vert opp
    so AMC and BMD are congruent SAS
    <CAM=<DBM matching angles
    these are corresponding angles and they are equal so AC//DB
  mistake: |
    Calls the alternate angles CAM and DBM corresponding angles.

- number: "22"
  text: |
    In triangle $PQR$, the point $S$ lies on side $QR$ so that $SP=SQ=SR$. Prove that $\angle QPR=90^{\circ}$.
  needs: proof
  reference: |
    Let angle SQP = a and angle SRP = b.
    angle SPQ = a (base angles of an isosceles triangle, SP = SQ)
    angle SPR = b (base angles of an isosceles triangle, SP = SR)
    a + b + (a + b) = 180° (angle sum of triangle PQR)
    So angle QPR = a + b = 90°.
  right: |
    call angle Q x and angle R y
    SPQ is isosceles (SP=SQ) so angle QPS = x
    SPR is isosceles (SP=SR) so angle RPS = y
    angle sum of big triangle 2x+2y=180
    x+y=90
    QPR = x+y = 90 degrees
  wrong: |
    SP=SQ=SR so triangles PSQ and PSR are congruent (SSS)
    so the angles at S are equal, 90 each
    both are isosceles so QPS=45 and RPS=45
    45+45=90
  mistake: |
    Claims SSS congruence although PQ = PR is not given.

