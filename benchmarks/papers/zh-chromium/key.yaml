# Questions, solutions and student answers are model-written; the labels are model-labelled.
- number: "1"
  text: |
    计算 $-3^{2}+(-2)^{3}\div\left(-\frac{4}{5}\right)$ 的结果是（　　）
    A．$-19$
    B．$1$
    C．$-1$
    D．$19$
  needs: computation
  reference: |
    原式=-9+(-8)×(-5/4)
    =-9+10
    =1
    故选B．
  right: |
    B
  wrong: |
    原式=9+(-8)÷(-4/5)=9+10=19
    选D
  mistake: Takes -3^2 as 9 instead of -9.
- number: "2"
  text: |
    下列运算正确的是（　　）
    A．$a^{3}\cdot a^{4}=a^{12}$
    B．$(-2a^{2})^{3}=-6a^{6}$
    C．$a^{8}\div a^{2}=a^{6}$
    D．$(a-3)^{2}=a^{2}-9$
  needs: computation
  reference: |
    a^3·a^4=a^7，A错误；
    (-2a^2)^3=-8a^6，B错误；
    a^8÷a^2=a^6，C正确；
    (a-3)^2=a^2-6a+9，D错误．
    故选C．
  right: |
    A应该是a的7次方，B系数是-8，D漏了中间项而且是+9
    所以选c
  wrong: |
    选A，3×4=12
  mistake: Multiplies the exponents in a product of powers.
- number: "3"
  text: |
    若代数式 $\frac{\sqrt{x+4}}{x-3}$ 在实数范围内有意义，则 $x$ 的取值范围是（　　）
    A．$x\ge-4$
    B．$x>3$
    C．$x>-4$ 且 $x\ne3$
    D．$x\ge-4$ 且 $x\ne3$
  needs: computation
  reference: |
    由题意得x+4≥0且x-3≠0，
    解得x≥-4且x≠3．
    故选D．
  right: |
    根号里>=0，x>=-4
    分母不能是0，x不等于3
    D
  wrong: |
    ∵x+4≥0
    ∴x≥-4
    故选A
  mistake: Forgets that the denominator cannot be zero.
- number: "4"
  text: |
    不等式 $\frac{5-2x}{3}>x+5$ 的解集是（　　）
    A．$x<-2$
    B．$x>-2$
    C．$x<0$
    D．$x<2$
  needs: computation
  reference: |
    去分母，得5-2x>3x+15
    移项、合并同类项，得-5x>10
    系数化为1，得x<-2
    故选A．
  right: |
    5-2x＞3x+15
    -10＞5x
    x＜-2 选A
  wrong: |
    5-2x>3x+15
    -5x>10
    x>-2
    B
  mistake: Does not reverse the inequality when dividing by -5.
- number: "5"
  text: |
    若关于 $x$ 的一元二次方程 $kx^{2}-6x+3=0$ 有两个不相等的实数根，则 $k$ 的取值范围是（　　）
    A．$k<3$
    B．$k\le3$ 且 $k\ne0$
    C．$k<3$ 且 $k\ne0$
    D．$k>3$
  needs: meaning
  reference: |
    由题意得k≠0，且Δ=36-12k>0，
    解得k<3且k≠0．
    故选C．
  right: |
    △=36-12k＞0，k＜3
    二次项系数不为0，k≠0
    答案：C
  wrong: |
    b²-4ac=36-12k≥0，k≤3
    又k≠0
    选（B）
  mistake: Allows a zero discriminant although the roots must be distinct.
- number: "6"
  text: |
    图书馆的志愿者要给 540 本新书贴标签，实际每小时比原计划多贴 18 本，结果提前 1 小时完成．设原计划每小时贴 $x$ 本，则可列方程为（　　）
    A．$\frac{540}{x+18}-\frac{540}{x}=1$
    B．$\frac{540}{x}-\frac{540}{x+18}=1$
    C．$\frac{540}{x-18}-\frac{540}{x}=1$
    D．$\frac{540}{x}+\frac{540}{x+18}=1$
  needs: meaning
  reference: |
    原计划用540/x小时，实际用540/(x+18)小时，
    实际比原计划少用1小时，
    所以540/x-540/(x+18)=1．
    故选B．
  right: |
    计划时间-实际时间=1，选B
  wrong: |
    实际每小时贴x+18本
    540/(x+18)-540/x=1
    选A
  mistake: Subtracts the two times in the wrong order.
- number: "7"
  text: |
    某种花粉的直径约为 0.0000307 m，数据 0.0000307 用科学记数法表示为________．
  needs: meaning
  reference: |
    小数点向右移动5位得3.07，
    所以0.0000307=3.07×10^(-5)．
  right: |
    3.07×10的负5次方
  wrong: |
    30.7*10^-6
  mistake: 'Equal in value but not scientific notation: 30.7 is not between 1 and 10.'
- number: "8"
  text: |
    分解因式：$3x^{3}-48xy^{2}=$________．
  needs: computation
  reference: |
    原式=3x(x^2-16y^2)
    =3x(x+4y)(x-4y)
  right: |
    3x（x-4y）（x+4y）
  wrong: |
    3x(x²-16y²)
  mistake: 'Unfinished factorisation: the difference of squares is left.'
- number: "9"
  text: |
    若 $|2x-5|=9$，则 $x$ 的值为________．
  needs: computation
  reference: |
    2x-5=9或2x-5=-9，
    解得x=7或x=-2．
  right: |
    7或-2
  wrong: |
    2x-5=9
    2x=14
    x=7
  mistake: Loses the root x=-2.
- number: "10"
  text: |
    已知实数 $a$，$b$ 满足 $|a+3|+\sqrt{b-2}=0$，则 $\left(\frac{a}{b}\right)^{-2}=$________．
  needs: computation
  reference: |
    由非负性得a+3=0，b-2=0，
    所以a=-3，b=2．
    (a/b)^(-2)=(-2/3)^2=4/9．
  right: |
    a=-3 b=2
    倒过来再平方，九分之四
  wrong: |
    a=-3，b=2
    (-3/2)^-2=-(3/2)^2=-9/4
  mistake: Treats the negative exponent as a minus sign instead of a reciprocal.
- number: "11"
  text: |
    已知 $x-\frac{1}{x}=5$，则 $x^{2}+\frac{1}{x^{2}}=$________．
  needs: computation
  reference: |
    两边平方，得x^2-2+1/x^2=25，
    所以x^2+1/x^2=27．
  right: |
    (x-1/x)²+2=25+2=27
  wrong: |
    两边平方 x^2+2+1/x^2=25
    所以是23
  mistake: The middle term of the square has the wrong sign.
- number: "12"
  text: |
    一个长方体空水箱，从里面量长 1.2 m、宽 50 cm、高 80 cm．若每分钟向水箱中注水 15 L，则注满水箱需要________分钟．
  needs: meaning
  reference: |
    1.2 m=12 dm，50 cm=5 dm，80 cm=8 dm，
    容积为12×5×8=480(L)，
    480÷15=32(分钟)．
  right: |
    1.2x0.5x0.8=0.48立方米=480升
    480/15=32
  wrong: |
    120×50×80=480000cm³=4800L
    4800÷15=320分钟
  mistake: Converts with 100 cubic centimetres to the litre instead of 1000.
- number: "13"
  part: "1"
  text: |
    计算：
    $\left(\frac{5}{6}-\frac{7}{9}+\frac{1}{4}\right)\div\left(-\frac{1}{36}\right)$；
  needs: computation
  reference: |
    原式=(5/6)×(-36)-(7/9)×(-36)+(1/4)×(-36)
    =-30+28-9
    =-11
  right: |
    解：原式=(30/36-28/36+9/36)×(-36)
    =11/36×(-36)
    =-11
  wrong: |
    原式=(5/6-7/9+1/4)*(-36)
    =-30-28-9
    =-67
  mistake: 'Sign error: (-7/9)×(-36) is +28.'
- number: "13"
  part: "2"
  text: |
    计算：
    $\sqrt{75}-6\sqrt{\frac{1}{3}}+\sqrt{2}\times\sqrt{6}$；
  needs: computation
  reference: |
    原式=5√3-2√3+2√3
    =5√3
  right: |
    =5根号3-2根号3+根号12
    =3根号3+2根号3
    =5根号3
  wrong: |
    解：原式=5√3-6√3+√12
    =-√3+2√3
    =√3
  mistake: Simplifies √(1/3) to √3 instead of √3/3.
- number: "13"
  part: "3"
  text: |
    计算：
    $\sqrt[3]{-64}+|\sqrt{5}-3|+(\pi-3)^{0}+\left(\frac{1}{2}\right)^{-2}$．
  needs: computation
  reference: |
    原式=-4+(3-√5)+1+4
    =4-√5
  right: |
    原式＝－4＋3－√5＋1＋4＝4－√5
  wrong: |
    原式=-4+√5-3+1+4
    =√5-2
  mistake: Removes the absolute value without changing sign although √5-3 is negative.
- number: "14"
  part: "1"
  text: |
    解下列方程：
    $\frac{3x-1}{4}-\frac{x-7}{6}=2$；
  needs: computation
  reference: |
    去分母，得3(3x-1)-2(x-7)=24
    去括号，得9x-3-2x+14=24
    移项、合并同类项，得7x=13
    系数化为1，得x=13/7
  right: |
    两边乘12
    9x-3-2(x-7)=24
    7x+11=24
    7x=13
    x=13/7
  wrong: |
    解：3(3x-1)-2(x-7)=2
    9x-3-2x+14=2
    7x=-9
    x=-9/7
  mistake: Does not multiply the right side by 12.
- number: "14"
  part: "2"
  text: |
    解下列方程：
    $\frac{x}{x-3}-1=\frac{18}{x^{2}-9}$；
  needs: computation
  reference: |
    两边同乘(x+3)(x-3)，得x(x+3)-(x^2-9)=18
    整理，得3x+9=18
    解得x=3
    检验：当x=3时，(x+3)(x-3)=0，x=3是增根．
    所以原方程无解．
  right: |
    左边通分得3/(x-3)
    3(x+3)=18
    x=3
    代回去分母是0，增根，舍
    ∴无解
  wrong: |
    解：x(x+3)-(x²-9)=18
    x²+3x-x²+9=18
    3x=9
    x=3
    ∴原方程的解为x=3
  mistake: 'Does not check the root: x=3 is extraneous and there is no solution.'
- number: "14"
  part: "3"
  text: |
    解下列方程：
    $2x^{2}-6x-3=0$．
  needs: computation
  reference: |
    a=2，b=-6，c=-3
    Δ=36+24=60>0
    x=(6±2√15)/4
    所以x1=(3+√15)/2，x2=(3-√15)/2．
  right: |
    x²-3x=3/2
    x²-3x+9/4=15/4
    (x-3/2)²=15/4
    x-3/2=±√15/2
    x1=3/2+√15/2，x2=3/2-√15/2
  wrong: |
    a=2 b=-6 c=-3
    △=36+24=60
    x=(-6±√60)/4
    x1=(-3+√15)/2 x2=(-3-√15)/2
  mistake: Uses b instead of -b in the quadratic formula.
- number: "15"
  text: |
    解方程组：$\begin{cases}3x+4y=7\\\frac{x}{5}-\frac{y}{2}=2\end{cases}$
  needs: computation
  reference: |
    第二个方程两边乘10，得2x-5y=20
    第一个方程乘2，得6x+8y=14
    2x-5y=20两边乘3，得6x-15y=60
    两式相减，得23y=-46，y=-2
    代入3x+4y=7，得x=5
    所以方程组的解为x=5，y=-2．
  right: |
    解：由②得x=10+2.5y ③
    把③代入①：30+7.5y+4y=7
    11.5y=-23
    y=-2
    代入③得x=5
    ∴{x=5，y=-2
  wrong: |
    ②×10：2x-5y=20 ③
    ①×2-③×3：23y=-46
    y=-2
    代入① 3x-8=7
    3x=-1
    x=-1/3
    所以x=-1/3,y=-2
  mistake: Moves -8 across the equals sign without changing its sign.
- number: "16"
  text: |
    解不等式组 $\begin{cases}4(x+1)>x-2\\\frac{x-1}{2}\le\frac{x+1}{5}\end{cases}$，并写出它的所有整数解．
  needs: computation
  reference: |
    解第一个不等式，得x>-2
    解第二个不等式，得x≤7/3
    所以不等式组的解集为-2<x≤7/3
    所有整数解为-1，0，1，2．
  right: |
    ①4x+4>x-2，3x>-6，x>-2
    ②5x-5<=2x+2，3x<=7，x<=7/3
    所以-2<x<=7/3
    整数解：-1、0、1、2
  wrong: |
    解：由①得x＞-2
    由②得x≤7/3
    ∴解集为-2＜x≤7/3
    ∴整数解为-2，-1，0，1，2
  mistake: Includes -2 among the integer solutions although x>-2 is strict.
- number: "17"
  part: "1"
  text: |
    按要求完成下列各题：
    化简：$(2a-3b)^{2}-(a+2b)(a-2b)$；
  needs: computation
  reference: |
    原式=4a^2-12ab+9b^2-(a^2-4b^2)
    =3a^2-12ab+13b^2
  right: |
    =4a2-12ab+9b2-a2+4b2
    =3a2-12ab+13b2
    （字母后面的2是平方）
  wrong: |
    原式=4a^2-12ab+9b^2-a^2-4b^2
    =3a^2-12ab+5b^2
  mistake: Does not change the sign of -4b^2 when removing the bracket.
- number: "17"
  part: "2"
  text: |
    按要求完成下列各题：
    分解因式：$(m^{2}+9)^{2}-36m^{2}$．
  needs: computation
  reference: |
    原式=(m^2+9+6m)(m^2+9-6m)
    =(m+3)^2(m-3)^2
  right: |
    原式=m⁴+18m²+81-36m²
    =m⁴-18m²+81
    =(m²-9)²
    =(m+3)²(m-3)²
  wrong: |
    原式=(m^2+9)^2-(6m)^2
    =(m^2+6m+9)(m^2-6m+9)
  mistake: 'Unfinished factorisation: both factors are perfect squares.'
- number: "18"
  text: |
    先化简，再求值：$\left(1-\frac{5}{x+3}\right)\div\frac{x^{2}-4x+4}{2x+6}$，其中 $x=2+\sqrt{6}$．
  needs: computation
  reference: |
    原式=(x-2)/(x+3)·2(x+3)/(x-2)^2
    =2/(x-2)
    当x=2+√6时，
    原式=2/√6=√6/3．
  right: |
    解：原式=(x+3-5)/(x+3)÷[(x-2)²/(2x+6)]
    =(x-2)/(x+3)×2(x+3)/(x-2)²
    =2/(x-2)
    把x=2+根号6代入
    =2/根号6=三分之根号六
  wrong: |
    原式=(x-2)/(x+3)*(x+3)/(x-2)^2
    =1/(x-2)
    当x=2+√6时
    原式=1/√6=√6/6
  mistake: Drops the factor 2 when factorising 2x+6.
- number: "19"
  text: |
    在 $\triangle ABC$ 中，$AB=AC$，点 $D$，$E$ 分别在边 $AB$，$AC$ 上，且 $BD=CE$，连接 $BE$，$CD$，相交于点 $O$．求证：$OB=OC$．
  needs: proof
  reference: |
    证明：∵AB=AC，∴∠DBC=∠ECB．
    在△DBC和△ECB中，BD=CE，∠DBC=∠ECB，BC=CB，
    ∴△DBC≌△ECB(SAS)．
    ∴∠DCB=∠EBC，即∠OCB=∠OBC．
    ∴OB=OC．
  right: |
    因为AB=AC，BD=CE，所以AD=AE
    又角A是公共角，AB=AC
    所以三角形ABE全等于三角形ACD（边角边）
    所以角ABE=角ACD
    因为AB=AC 所以角ABC=角ACB
    相减得角OBC=角OCB
    所以OB=OC（等角对等边）
  wrong: |
    证明：在△DBC和△ECB中
    BD=CE，BC=CB
    ∠BDC=∠CEB（对顶角相等）
    ∴△DBC≌△ECB（SAS）
    ∴∠DCB=∠EBC
    ∴OB=OC
  mistake: 'Wrong reason: ∠BDC and ∠CEB are not vertical angles, nor the included angles SAS needs.'
- number: "20"
  text: |
    在平行四边形 $ABCD$ 中，$E$ 是边 $CD$ 的中点，连接 $AE$ 并延长，交 $BC$ 的延长线于点 $F$．求证：$BF=2AD$．
  needs: proof
  reference: |
    证明：∵四边形ABCD是平行四边形，∴AD∥BC，AD=BC．
    ∴∠DAE=∠CFE．
    ∵E是CD的中点，∴DE=CE．
    又∵∠AED=∠FEC，∴△ADE≌△FCE(AAS)．
    ∴AD=FC．
    ∴BF=BC+CF=2AD．
  right: |
    ∵ABCD是平行四边形
    ∴AD//BF，AD=BC
    ∴∠D=∠ECF（内错角）
    又DE=CE（中点），∠AED=∠FEC（对顶角）
    ∴△ADE≌△FCE(ASA)
    ∴CF=AD
    ∴BF=BC+CF=AD+AD=2AD
  wrong: |
    因为是平行四边形，所以AD//BC，AD=BC
    所以∠D=∠ECF，∠DAE=∠F
    又∠AED=∠FEC
    三个角都相等，所以△ADE≌△FCE(AAA)
    所以CF=AD
    BF=BC+CF=2AD
  mistake: Claims congruence from three equal angles and never uses the midpoint.
- number: "21"
  part: "1"
  text: |
    学校劳动基地准备购买番茄苗和草莓苗．已知买 4 盆番茄苗和 3 盆草莓苗共需 67 元，买 2 盆番茄苗和 5 盆草莓苗共需 79 元．
    每盆番茄苗和每盆草莓苗各多少元？
  needs: meaning
  reference: |
    设每盆番茄苗x元，每盆草莓苗y元．
    由题意得4x+3y=67，2x+5y=79
    解得x=7，y=13
    答：每盆番茄苗7元，每盆草莓苗13元．
  right: |
    第二种买两份就是4盆番茄10盆草莓，79×2=158元
    草莓：(158-67)÷(10-3)=13元
    番茄：(67-39)÷4=7元
    答：番茄苗7元一盆，草莓苗13元一盆
  wrong: |
    解：设番茄苗x元，草莓苗y元
    4x+3y=67
    2x+5y=79
    解得x=7，y=13
    答：番茄苗每盆13元，草莓苗每盆7元。
  mistake: Swaps the two prices in the final answer.
- number: "21"
  part: "2"
  text: |
    学校劳动基地准备购买番茄苗和草莓苗．已知买 4 盆番茄苗和 3 盆草莓苗共需 67 元，买 2 盆番茄苗和 5 盆草莓苗共需 79 元．
    若两种苗共购买 60 盆，且总费用不超过 580 元，最多可以购买草莓苗多少盆？
  needs: meaning
  reference: |
    由(1)知每盆番茄苗7元，每盆草莓苗13元．
    设购买草莓苗m盆，则13m+7(60-m)≤580
    解得m≤80/3
    因为m为整数，所以m最大为26．
    答：最多可以购买草莓苗26盆．
  right: |
    设草莓a盆
    13a+7(60-a)≤580
    6a≤160
    a≤26又2/3
    a是整数，最多26盆
  wrong: |
    设买x盆草莓苗
    13x+420-7x<=580
    6x<=160
    x<=80/3≈26.7
    答：最多买27盆
  mistake: Rounds up; 27 pots would cost 582 yuan, over the budget.
- number: "22"
  text: |
    生物小组用总长 34 m 的篱笆，一面靠墙围成一块面积为 $140\,\mathrm{m}^{2}$ 的矩形试验田（靠墙的一边不用篱笆，篱笆恰好用完）．已知墙长 16 m，求试验田垂直于墙的一边的长．
  needs: meaning
  reference: |
    设垂直于墙的一边长x m，则平行于墙的一边长(34-2x) m．
    由题意得x(34-2x)=140
    整理，得x^2-17x+70=0
    解得x1=7，x2=10
    当x=7时，34-2x=20>16，舍去；
    当x=10时，34-2x=14<16，符合题意．
    答：垂直于墙的一边长10 m．
  right: |
    设平行于墙的边y米
    y(34-y)/2=140
    y²-34y+280=0
    (y-14)(y-20)=0
    y=14或20，墙只有16米，20舍去
    (34-14)÷2=10
    答：10米
  wrong: |
    解：设垂直于墙的一边为xm
    x(34-2x)=140
    x^2-17x+70=0
    x1=7，x2=10
    答：垂直于墙的一边长7m或10m
  mistake: Keeps x=7, which needs 20 m of wall when there are only 16 m.
