# Solutions and labels are model-written and model-labelled.
- number: "1"
  text: |
    Work out $-18 \div (-3) - 4 \times (-2)^3$.
  needs: computation
  reference: |
    (-2)^3 = -8
    -18 ÷ (-3) = 6
    6 - 4 × (-8) = 6 + 32 = 38
  right: |
    -18/-3 = 6
    -2 cubed is -8 and 4 x -8 = -32
    6 - -32 = 38
  wrong: |
    bidmas so indices first (-2)^3 = -8
    -18 ÷ -3 = -6
    4 x -8 = -32
    -6 + 32 = 26
  mistake: |
    Takes a negative divided by a negative as negative (-6 for 6).

- number: "2"
  part: "a"
  text: |
    Work out each of the following. Give your answer as a fraction in its simplest form.
    $2\dfrac{1}{4} - 1\dfrac{5}{6}$
  needs: computation
  reference: |
    9/4 - 11/6
    = 27/12 - 22/12
    = 5/12
  right: |
    2 1/4 = 9/4 and 1 5/6 = 11/6
    54/24 - 44/24 = 10/24 = 5/12
  wrong: |
    2-1 = 1
    1/4 = 3/12, 5/6 = 10/12
    the difference is 7/12
    so 1 7/12
  mistake: |
    Subtracts the fractional parts the wrong way round instead of borrowing.

- number: "2"
  part: "b"
  text: |
    Work out each of the following. Give your answer as a fraction in its simplest form.
    $\left(\dfrac{3}{5} - \dfrac{1}{4}\right) \div 2\dfrac{1}{10}$
  needs: computation
  reference: |
    3/5 - 1/4 = 12/20 - 5/20 = 7/20
    2 1/10 = 21/10
    7/20 × 10/21 = 1/6
  right: |
    brackets 12/20-5/20=7/20
    7/20 ÷ 21/10
    KFC 7/20 x 10/21 = 70/420
    =1/6
  wrong: |
    3/5 - 1/4 = 7/20
    7/20 ÷ 21/10 = 7/20 × 10/21 = 70/420
    Answer: 7/42
  mistake: |
    Does not cancel to simplest form: 7/42 should be 1/6.

- number: "3"
  text: |
    Write $\sqrt{98} - \sqrt{18} + \dfrac{10}{\sqrt{2}}$ in the form $k\sqrt{2}$, where $k$ is an integer.
  needs: computation
  reference: |
    √98 = 7√2
    √18 = 3√2
    10/√2 = 10√2/2 = 5√2
    7√2 - 3√2 + 5√2 = 9√2
  right: |
    root98 = root49 x root2 = 7root2
    root18 = 3root2
    10/root2 = 10root2/2 = 5root2
    7-3+5=9 so its 9root2
  wrong: |
    √98 = 7√2
    √18 = 3√2
    rationalise 10/√2 = 10√2
    7√2 - 3√2 + 10√2 = 14√2
  mistake: |
    Loses the denominator 2 when rationalising 10/√2.

- number: "4"
  text: |
    Find the value of $27^{\frac{2}{3}} \times 6^{-2}$.
  needs: computation
  reference: |
    27^(2/3) = 3^2 = 9
    6^(-2) = 1/36
    9 × 1/36 = 1/4
  right: |
    cube root of 27 is 3, squared is 9
    6^-2 = 1/36
    9/36 = 0.25
  wrong: |
    27^(2/3) = 18
    6^-2 = 1/36
    18 * 1/36 = 1/2
  mistake: |
    Multiplies 27 by 2/3 instead of raising it to that power.

- number: "5"
  text: |
    Which of these is $\dfrac{4.5 \times 10^{7}}{9 \times 10^{-3}}$ written in standard form? Circle the correct letter.
    A. $5 \times 10^{3}$  B. $0.5 \times 10^{10}$  C. $5 \times 10^{9}$  D. $5 \times 10^{11}$
  needs: computation
  reference: |
    4.5 ÷ 9 = 0.5 and 10^7 ÷ 10^(-3) = 10^10
    0.5 × 10^10 = 5 × 10^9
    C
  right: |
    c
  wrong: |
    4.5/9=0.5 and 7--3=10 so B
  mistake: |
    Chooses 0.5 × 10^10, which has the right value but is not in standard form.

- number: "6"
  text: |
    Which of these lines is parallel to the line $6x + 3y = 7$? Circle the correct letter.
    A. $y = 6x + 1$  B. $y = 5 - 2x$  C. $y = 2x + 7$  D. $y = \dfrac{1}{2}x - 3$
  needs: meaning
  reference: |
    y = -2x + 7/3, so the gradient is -2
    Parallel lines have equal gradients, and y = 5 - 2x has gradient -2
    B
  right: |
    B because they both have gradient -2
  wrong: |
    3y = -6x + 7 so m = -2
    flip it and change the sign = 1/2
    D
  mistake: |
    Uses the rule for perpendicular lines instead of parallel ones.

- number: "7"
  text: |
    Fill in the blanks to complete the square.
    $x^2 - 14x + 53 \equiv (x - \underline{\hspace{1cm}})^2 + \underline{\hspace{1cm}}$
  needs: computation
  reference: |
    x^2 - 14x + 53 = (x - 7)^2 - 49 + 53
    = (x - 7)^2 + 4
    The blanks are 7 and 4
  right: |
    7 and 4
  wrong: |
    half of 14 is 7
    (x-7)^2 + 49 + 53
    (x-7)^2 + 102
  mistake: |
    Adds 49 instead of subtracting it.

- number: "8"
  text: |
    Expand and simplify $(3x - 2)(x + 5) - (x - 4)^2$.
  needs: computation
  reference: |
    (3x - 2)(x + 5) = 3x^2 + 13x - 10
    (x - 4)^2 = x^2 - 8x + 16
    3x^2 + 13x - 10 - x^2 + 8x - 16
    = 2x^2 + 21x - 26
  right: |
    3x²+15x-2x-10-(x²-4x-4x+16)
    =3x²+13x-10-x²+8x-16
    =2x²+21x-26
  wrong: |
    FOIL: 3x^2 + 13x - 10
    (x-4)^2 = x^2 - 8x + 16
    3x^2 + 13x - 10 - x^2 - 8x + 16
    = 2x^2 + 5x + 6
  mistake: |
    Applies the minus sign only to the first term of the second expansion.

- number: "9"
  part: "a"
  text: |
    Factorise fully
    $18a^3b - 50ab^3$
  needs: computation
  reference: |
    2ab(9a^2 - 25b^2)
    = 2ab(3a - 5b)(3a + 5b)
  right: |
    hcf is 2ab
    2ab(9a^2-25b^2)
    then dots
    2ab(3a+5b)(3a-5b)
  wrong: |
    2ab goes into both
    = 2ab(9a² - 25b²)
  mistake: |
    Unfinished: the difference of two squares is not factorised.

- number: "9"
  part: "b"
  text: |
    Factorise fully
    $6x^2 - 7x - 20$
  needs: computation
  reference: |
    6 × (-20) = -120; the numbers -15 and 8 have product -120 and sum -7
    6x^2 - 15x + 8x - 20
    = 3x(2x - 5) + 4(2x - 5)
    = (2x - 5)(3x + 4)
  right: |
    ac=-120, use 8 and -15
    6x2+8x-15x-20
    2x(3x+4)-5(3x+4)
    (3x+4)(2x-5)
  wrong: |
    2x times 3x = 6x^2 and 5 times -4 = -20
    (2x+5)(3x-4)
  mistake: |
    The signs in the brackets are swapped, giving +7x.

- number: "10"
  text: |
    Simplify $\dfrac{x^2 - 16}{2x^2 + 8x}$ and hence find its value when $x = -\dfrac{2}{3}$.
  needs: computation
  reference: |
    (x - 4)(x + 4)/(2x(x + 4)) = (x - 4)/(2x)
    When x = -2/3: (-14/3)/(-4/3) = 7/2
  right: |
    top = (x+4)(x-4)
    bottom = 2x(x+4)
    cancel to get (x-4)/2x
    sub in: -14/3 ÷ -4/3 = 14/4 = 3.5
  wrong: |
    (x+4)(x-4) / 2x(x+4) = (x-4)/(2x)
    x-4 = 2/3 - 4 = -10/3
    2x = 4/3
    -10/3 ÷ 4/3 = -5/2
  mistake: |
    Substitutes 2/3 instead of -2/3.

- number: "11"
  part: "a"
  text: |
    Solve
    $7 - 3(2x - 5) = 4(x + 8)$
  needs: computation
  reference: |
    7 - 6x + 15 = 4x + 32
    22 - 6x = 4x + 32
    -10 = 10x
    x = -1
  right: |
    7-6x+15=4x+32
    22=10x+32 (+6x)
    -10=10x (-32)
    x=-1
  wrong: |
    4(2x-5)=4(x+8)
    8x-20=4x+32
    4x=52
    x=13
  mistake: |
    Works out 7 - 3 before multiplying out the bracket.

- number: "11"
  part: "b"
  text: |
    Solve
    $\dfrac{2x + 1}{3} - \dfrac{x - 4}{5} = 3$
  needs: computation
  reference: |
    5(2x + 1) - 3(x - 4) = 45
    10x + 5 - 3x + 12 = 45
    7x = 28
    x = 4
  right: |
    (10x+5)/15 - (3x-12)/15 = 3
    (7x+17)/15 = 3
    7x + 17 = 45
    7x = 28
    x = 4
    Check: 9/3 - 0 = 3 ✓
  wrong: |
    times by 15
    5(2x+1) - 3(x-4) = 3
    7x + 17 = 3
    7x = -14
    x = -2
  mistake: |
    Does not multiply the right-hand side by 15.

- number: "11"
  part: "c"
  text: |
    Solve
    $|2x - 7| = 11$
  needs: computation
  reference: |
    2x - 7 = 11 or 2x - 7 = -11
    x = 9 or x = -2
  right: |
    2x-7 = ±11
    2x = 18 or -4
    x = 9 or -2
  wrong: |
    2x-7=11
    2x=18
    x=9
    the modulus makes it plus or minus so x=9 or x=-9
  mistake: |
    Negates the first solution instead of solving 2x - 7 = -11.

- number: "12"
  text: |
    Solve the equation
    $\frac{5}{x - 2} - \frac{3}{x + 2} = 2$
  needs: computation
  reference: |
    5(x + 2) - 3(x - 2) = 2(x - 2)(x + 2), where x is not 2 or -2
    2x + 16 = 2x^2 - 8
    x^2 - x - 12 = 0
    (x - 4)(x + 3) = 0
    x = 4 or x = -3
  right: |
    5(x+2)-3(x-2)=2(x^2-4)
    5x+10-3x+6=2x^2-8
    0=2x^2-2x-24
    0=x^2-x-12
    (x+3)(x-4)
    x=-3, x=4
  wrong: |
    5x + 10 - 3x + 6 = 2(x² - 4)
    2x + 16 = 2x² - 8
    x² - x - 12 = 0
    (x - 4)(x + 3) = 0
    So x = -4 or x = 3
  mistake: |
    Reads the roots from the brackets with the wrong signs.

- number: "13"
  part: "a"
  text: |
    Solve $5x^2 = 35x$.
  needs: computation
  reference: |
    5x^2 - 35x = 0
    5x(x - 7) = 0
    x = 0 or x = 7
  right: |
    x^2=7x
    x(x-7)=0
    x=0 and x=7
  wrong: |
    divide both sides by x
    5x = 35
    x = 7
  mistake: |
    Divides by x and loses the root x = 0.

- number: "13"
  part: "b"
  text: |
    Solve $2x^2 - 6x - 3 = 0$, giving your solutions correct to 2 decimal places.
  needs: computation
  reference: |
    a = 2, b = -6, c = -3
    x = (6 ± √(36 + 24))/4 = (6 ± √60)/4
    x = 3.44 or x = -0.44 (2 d.p.)
  right: |
    x^2 - 3x = 1.5
    (x-1.5)^2 = 3.75
    x = 1.5 +- sqrt3.75
    x = 3.44 or -0.44 (2dp)
  wrong: |
    a=2 b=-6 c=-3
    b^2-4ac = 36+24 = 60
    x = (6 +/- sqrt(60))/4
    x = 3.4364... or -0.4364...
    x = 3.43 or x = -0.43 to 2dp
  mistake: |
    Truncates instead of rounding to 2 decimal places.

- number: "14"
  text: |
    Solve the simultaneous equations
    $\begin{cases} 4x + 3y = 6 \\ 5x - 2y = 19 \end{cases}$
  needs: computation
  reference: |
    First equation × 2: 8x + 6y = 12
    Second equation × 3: 15x - 6y = 57
    Add: 23x = 69, so x = 3
    12 + 3y = 6, so y = -2
    x = 3, y = -2
  right: |
    (1) x5  20x+15y=30
    (2) x4  20x-8y=76
    take away 23y=-46
    y=-2
    sub into (1) 4x-6=6
    x=3
  wrong: |
    8x+6y=12
    15x-6y=57
    add them 23x=69 so x=3
    12+3y=6
    3y=6
    y=2
    x=3 y=2
  mistake: |
    Works out 6 - 12 as 6 when substituting back.

- number: "15"
  text: |
    Solve the inequality $\dfrac{5 - 3x}{2} \geqslant x + 10$.
  needs: computation
  reference: |
    5 - 3x ≥ 2x + 20
    -5x ≥ 15
    x ≤ -3
  right: |
    5-3x >= 2x+20
    5 >= 5x+20
    -15 >= 5x
    -3 >= x
  wrong: |
    5 - 3x ≥ 2x + 20
    -5x ≥ 15
    ÷ by -5
    x ≥ -3
  mistake: |
    Does not reverse the inequality when dividing by a negative number.

- number: "16"
  text: |
    List all the integers $n$ such that $-5 < 2n + 1 \leqslant 6$.
  needs: computation
  reference: |
    -6 < 2n ≤ 5
    -3 < n ≤ 2.5
    n = -2, -1, 0, 1, 2
  right: |
    -6<2n<=5
    -3<n<=2.5
    -2,-1,0,1,2
  wrong: |
    take 1 then half it
    -3 < n <= 2.5
    n = -3, -2, -1, 0, 1, 2
  mistake: |
    Includes -3 although that end of the inequality is strict.

- number: "17"
  text: |
    In a sale, the price of a tent is reduced by 15%. The sale price is £122.40. Work out the price of the tent before the sale.
  needs: meaning
  reference: |
    The sale price is 85% of the original price
    122.40 ÷ 0.85 = 144
    £144
  right: |
    85% = 122.40
    5% = 7.20
    100% = 7.20 x 20 = £144
  wrong: |
    10% = 12.24
    5% = 6.12
    15% = 18.36
    122.40 + 18.36 = £140.76 before the sale
  mistake: |
    Adds 15% of the sale price instead of using a reverse percentage.

- number: "18"
  text: |
    Imogen cycles 13.5 km from her house to the coast at an average speed of 18 km/h. She cycles home along the same route at an average speed of 15 km/h. Work out the total time she spends cycling. Give your answer in hours and minutes.
  needs: meaning
  reference: |
    Out: 13.5 ÷ 18 = 0.75 hours = 45 minutes
    Home: 13.5 ÷ 15 = 0.9 hours = 54 minutes
    Total: 99 minutes = 1 hour 39 minutes
  right: |
    t=d/s
    there 13.5/18=0.75h
    back 13.5/15=0.9h
    1.65h altogether, 0.65x60=39
    1hr 39mins
  wrong: |
    13.5 ÷ 18 = 0.75
    13.5 ÷ 15 = 0.9
    total 1.65 hours
    thats 1 hour 65 mins so 2 hours 5 mins
  mistake: |
    Reads 0.65 of an hour as 65 minutes.

- number: "19"
  text: |
    At a school fête, 3 scones and 2 cups of tea cost £6.15, while 2 scones and 5 cups of tea cost £7.40. Work out the cost of one scone and the cost of one cup of tea.
  needs: meaning
  reference: |
    Let a scone cost £s and a cup of tea cost £t
    3s + 2t = 6.15 and 2s + 5t = 7.40
    6s + 4t = 12.30 and 6s + 15t = 22.20
    11t = 9.90, so t = 0.90
    3s = 6.15 - 1.80 = 4.35, so s = 1.45
    A scone costs £1.45 and a cup of tea costs £0.90
  right: |
    in pence
    3s+2t=615
    2s+5t=740
    15s+10t=3075
    4s+10t=1480
    11s=1595 s=145
    2t=615-435=180 t=90
    scone £1.45 tea 90p
  wrong: |
    3s + 2t = 6.15
    2s + 5t = 7.40
    6s + 4t = 12.30
    6s + 15t = 22.20
    11t = 9.90
    t = 0.90
    3s = 6.15 - 0.90 = 5.25
    s = 1.75
    A scone is £1.75 and a tea is £0.90.
  mistake: |
    Takes off the cost of one tea instead of two when substituting back.

- number: "20"
  text: |
    A rectangular allotment is 5 m longer than it is wide. Its area is $126\,\mathrm{m}^2$. Mr Okafor puts a fence all the way round it, apart from a gap of 1.5 m for a gate. Work out the length of the fence.
  needs: meaning
  reference: |
    Let the width be w metres, so w(w + 5) = 126
    w^2 + 5w - 126 = 0
    (w + 14)(w - 9) = 0
    w = 9 as a width is positive, and the length is 14 m
    Perimeter = 2(9 + 14) = 46 m
    Fence = 46 - 1.5 = 44.5 m
  right: |
    x(x+5)=126
    x^2+5x-126=0
    x=9 or -14 but cant be negative
    so its 9 by 14
    9+9+14+14=46
    minus the gate = 44.5m
  wrong: |
    w(w+5) = 126
    (w+14)(w-9) = 0
    width 9m length 14m
    fence = 2x9 + 2x14 = 46m
  mistake: |
    Overlooks the 1.5 m gap for the gate.

- number: "21"
  text: |
    $ABC$ is a triangle in which $AB = AC$. The side $BA$ is extended to a point $D$. The point $E$ lies inside angle $DAC$, and $AE$ is parallel to $BC$. Prove that $AE$ bisects angle $DAC$. Give a reason for each step.
  needs: proof
  reference: |
    Angle ABC = angle ACB (base angles of an isosceles triangle, AB = AC)
    Angle DAE = angle ABC (corresponding angles, AE parallel to BC)
    Angle EAC = angle ACB (alternate angles, AE parallel to BC)
    So angle DAE = angle EAC, and AE bisects angle DAC
  right: |
    let angle ABC = x
    ACB = x too (base angles in isosceles are equal)
    DAC = 2x (exterior angle = the 2 opposite interior angles added)
    EAC = ACB = x (alternate angles as AE // BC)
    so DAE = 2x - x = x
    both are x so AE bisects DAC
  wrong: |
    <ABC = <ACB because base angles of an isosceles triangle are equal.
    <DAE = <ABC because they are corresponding angles.
    <EAC = <ACB because vertically opposite angles are equal.
    So <DAE = <EAC and AE bisects angle DAC.
  mistake: |
    Wrong reason: EAC and ACB are alternate angles, not vertically opposite.

- number: "22"
  text: |
    $PQRS$ is a parallelogram and $M$ is the midpoint of $QR$. The lines $PM$ and $SR$ are extended to meet at $T$. Prove that triangles $PQM$ and $TRM$ are congruent.
  needs: proof
  reference: |
    QM = RM (M is the midpoint of QR)
    Angle PMQ = angle TMR (vertically opposite angles)
    PQ is parallel to ST (opposite sides of a parallelogram)
    Angle PQM = angle TRM (alternate angles)
    So triangles PQM and TRM are congruent (ASA)
  right: |
    PQ is parallel to SRT as its a parallelogram
    so angle QPM = angle RTM (alternate)
    angle PMQ = angle TMR (vert opp)
    QM=MR bc M is the midpoint
    congruent by AAS
  wrong: |
    angle PMQ = angle TMR (vertically opposite)
    angle PQM = angle TRM (alternate, PQ // ST)
    angle QPM = angle RTM (alternate)
    all 3 angles are the same so they are congruent (AAA)
  mistake: |
    Uses AAA, which proves only similarity; no pair of sides is shown equal.
