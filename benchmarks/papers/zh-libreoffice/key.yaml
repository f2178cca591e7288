# Model-written solutions; the labels are model-labelled.
- number: "1"
  text: |
    计算$-3^{2}+\left|-5\right|\times\left(\frac{1}{2}\right)^{-1}$的结果是（　　）
    A．$19$
    B．$1$
    C．$-\frac{13}{2}$
    D．$-19$
  needs: computation
  reference: |
    原式=-9+5×2=1
    故选B．
  right: |
    B
  wrong: |
    (-3)²=9，9+5×2=19
    选A
  mistake: |
    Reads -3^2 as (-3)^2, so chooses A instead of B.
- number: "2"
  text: |
    下列运算正确的是（　　）
    A．$a^{4}\cdot a^{3}=a^{12}$
    B．$(-3a^{2})^{3}=-9a^{6}$
    C．$\sqrt{50}-\sqrt{8}=3\sqrt{2}$
    D．$(a-4)^{2}=a^{2}-16$
  needs: computation
  reference: |
    A：a^4·a^3=a^7，错误；
    B：(-3a^2)^3=-27a^6，错误；
    C：√50-√8=5√2-2√2=3√2，正确；
    D：(a-4)^2=a^2-8a+16，错误．
    故选C．
  right: |
    选c，5根号2减2根号2等于3根号2
  wrong: |
    B
  mistake: |
    Takes (-3)^3 as -9; the true statement is C.
- number: "3"
  text: |
    若分式$\frac{\left|x\right|-7}{2x+14}$的值为0，则$x$的值为（　　）
    A．$\pm 7$
    B．$0$
    C．$-7$
    D．$7$
  needs: computation
  reference: |
    由|x|-7=0，得x=±7．
    又2x+14≠0，即x≠-7，
    所以x=7．
    故选D．
  right: |
    |x|=7 x=±7
    分母不能为0，-7舍掉
    D
  wrong: |
    分子等于0就行，|x|=7，x=±7，选A
  mistake: |
    Keeps x=-7, which makes the denominator zero.
- number: "4"
  text: |
    用配方法解方程$x^{2}-10x+18=0$，配方后所得的方程是（　　）
    A．$(x-5)^{2}=7$
    B．$(x+5)^{2}=7$
    C．$(x-5)^{2}=43$
    D．$(x-10)^{2}=82$
  needs: computation
  reference: |
    x^2-10x=-18
    x^2-10x+25=-18+25
    (x-5)^2=7
    故选A．
  right: |
    x²-10x+25=7
    （x-5）²=7
    所以选A
  wrong: |
    x²-10x=18
    x²-10x+25=43
    （x-5）²=43
    所以选C
  mistake: |
    Moves 18 to the right side without changing its sign.
- number: "5"
  text: |
    关于$x$的一元二次方程$(k-2)x^{2}+6x+3=0$有两个不等的实数根，则$k$的取值范围是（　　）
    A．$k<5$
    B．$k>5$
    C．$k<5$且$k\ne 2$
    D．$k\le 5$且$k\ne 2$
  needs: meaning
  reference: |
    由题意，得k-2≠0，且Δ=36-12(k-2)>0，
    解得k<5且k≠2．
    故选C．
  right: |
    △=60-12k＞0，k＜5
    二次项系数不为0，k≠2
    答案C
  wrong: |
    36-12(k-2)>=0
    k<=5 还要k≠2
    选D
  mistake: |
    Uses discriminant >= 0 although the roots must be distinct.
- number: "6"
  text: |
    校文学社要装订540本诗集，由于有新同学加入，实际每小时比原计划多装订15本，结果提前3小时完成．设原计划每小时装订$x$本，则可列方程为（　　）
    A．$\frac{540}{x+15}-\frac{540}{x}=3$
    B．$\frac{540}{x}-\frac{540}{x+15}=3$
    C．$\frac{540}{x-15}-\frac{540}{x}=3$
    D．$\frac{540}{x}-\frac{540}{x+3}=15$
  needs: meaning
  reference: |
    原计划用540/x小时，实际用540/(x+15)小时，
    所以540/x-540/(x+15)=3．
    故选B．
  right: |
    原来的时间-现在的时间=3，选B
  wrong: |
    实际的快，所以用实际的减计划的
    540/(x+15)-540/x=3
    A
  mistake: |
    Subtracts the two times in the wrong order.
- number: "7"
  text: |
    若式子$\frac{\sqrt{3x+12}}{x-1}$在实数范围内有意义，则$x$的取值范围是__________．
  needs: meaning
  reference: |
    由3x+12≥0，得x≥-4；
    由x-1≠0，得x≠1．
    所以x≥-4且x≠1．
  right: |
    x≥-4且x≠1
  wrong: |
    3x+12>0，x-1≠0
    x>-4且x≠1
  mistake: |
    Requires the radicand to be strictly positive, losing x=-4.
- number: "8"
  text: |
    分解因式：$5a^{3}b-45ab^{3}=$__________．
  needs: computation
  reference: |
    原式=5ab(a^2-9b^2)
    =5ab(a+3b)(a-3b)
  right: |
    5ab（a-3b）（a+3b）
  wrong: |
    5ab(a²-9b²)
  mistake: |
    Unfinished factorisation: the difference of squares is left.
- number: "9"
  text: |
    方程$\left|3x-4\right|=11$的解是__________．
  needs: computation
  reference: |
    3x-4=11或3x-4=-11，
    解得x=5或x=-7/3．
  right: |
    5或-7/3
  wrong: |
    3x-4=11
    3x=15
    x=5
  mistake: |
    Loses the root x=-7/3 from the negative case.
- number: "10"
  text: |
    计算：$\sqrt{1\frac{9}{16}}+\sqrt[3]{-\frac{27}{8}}=$__________．
  needs: computation
  reference: |
    原式=√(25/16)+(-3/2)
    =5/4-3/2
    =-1/4
  right: |
    1.25-1.5=-0.25
  wrong: |
    1又3/4-3/2=1/4
  mistake: |
    Takes the roots of the whole and fractional parts of the mixed number separately (7/4 for 5/4).
- number: "11"
  text: |
    生物角有一个长方体空鱼缸，从里面量长1.2 m，宽0.5 m，高0.6 m．用水管以每分钟15 L的速度向缸内注水，要使水深达到45 cm，需要__________分钟．
  needs: meaning
  reference: |
    45 cm=0.45 m，
    水的体积为1.2×0.5×0.45=0.27(m^3)=270(L)，
    270÷15=18(分钟)．
  right: |
    12*5*4.5=270升
    270/15=18
    18分钟
  wrong: |
    1.2×0.5×0.45=0.27立方米=27升
    27÷15=1.8分钟
  mistake: |
    Converts with 1 cubic metre = 100 L instead of 1000 L.
- number: "12"
  part: "1"
  text: |
    计算：
    $\left(-\frac{5}{6}+\frac{3}{8}-\frac{1}{12}\right)\times(-48)-2^{4}\div 8$；
  needs: computation
  reference: |
    原式=40-18+4-16÷8
    =26-2
    =24
  right: |
    括号里通分 -20/24+9/24-2/24=-13/24
    -13/24×(-48)=26
    2^4÷8=2
    26-2=24
  wrong: |
    原式=40-18-4-16÷8
    =18-2
    =16
  mistake: |
    Sign error: (-1/12)×(-48) is written as -4.
- number: "12"
  part: "2"
  text: |
    计算：
    $\sqrt{75}-6\sqrt{\frac{1}{3}}+\left(\sqrt{3}-2\right)^{2}$．
  needs: computation
  reference: |
    原式=5√3-2√3+3-4√3+4
    =7-√3
  right: |
    =5根号3-2根号3+7-4根号3
    =7-根号3
  wrong: |
    解：原式=5√3-2√3+3+4
    =3√3+7
  mistake: |
    Drops the middle term -4√3 of the square.
- number: "13"
  part: "1"
  text: |
    解下列方程：
    $\frac{3x-2}{4}-\frac{x-5}{6}=\frac{3}{2}$；
  needs: computation
  reference: |
    去分母，得3(3x-2)-2(x-5)=18．
    去括号，得9x-6-2x+10=18．
    移项、合并同类项，得7x=14．
    系数化为1，得x=2．
  right: |
    两边×12
    9x-6-2x+10=18
    7x=14
    x=2
  wrong: |
    解：3（3x-2）-2（x-5）=18
    9x-6-2x-10=18
    7x=34
    x=34/7
  mistake: |
    Expands -2(x-5) as -2x-10.
- number: "13"
  part: "2"
  text: |
    解下列方程：
    $\frac{x}{x-4}-1=\frac{32}{x^{2}-16}$；
  needs: computation
  reference: |
    方程两边同乘(x+4)(x-4)，得x(x+4)-(x^2-16)=32．
    整理，得4x+16=32，
    解得x=4．
    检验：当x=4时，(x+4)(x-4)=0，所以x=4是增根．
    所以原方程无解．
  right: |
    左边通分得4/(x-4)
    4(x+4)=32
    x=4
    代回去分母是0，增根，所以无解
  wrong: |
    x(x+4)-(x²-16)=32
    4x+16=32
    x=4
    经检验，x=4是原方程的解
  mistake: |
    Accepts the extraneous root x=4; there is no solution.
- number: "13"
  part: "3"
  text: |
    解下列方程：
    $3x(x-4)=2x-8$；
  needs: computation
  reference: |
    3x(x-4)-2(x-4)=0
    (x-4)(3x-2)=0
    x1=4，x2=2/3
  right: |
    3x^2-14x+8=0
    十字相乘 (3x-2)(x-4)=0
    x1=2/3 x2=4
  wrong: |
    3x(x-4)=2(x-4)
    两边约掉x-4
    3x=2
    x=2/3
  mistake: |
    Divides by x-4 and loses the root x=4.
- number: "13"
  part: "4"
  text: |
    解下列方程：
    $2x^{2}-6x-3=0$．
  needs: computation
  reference: |
    a=2，b=-6，c=-3
    Δ=36+24=60>0
    x=(6±2√15)/4
    x1=(3+√15)/2，x2=(3-√15)/2
  right: |
    解：x²-3x=3/2
    (x-3/2)²=15/4
    x-3/2=±√15/2
    ∴x₁=(3+√15)/2，x₂=(3-√15)/2
  wrong: |
    △=36+24=60
    x=(-6±√60)/4
    x=(-3±√15)/2
  mistake: |
    Uses b instead of -b in the quadratic formula.
- number: "14"
  text: |
    解方程组：$\begin{cases}\frac{x}{2}-\frac{y+1}{3}=3\\5x+3y=8\end{cases}$
  needs: computation
  reference: |
    第一个方程两边同乘6，整理得3x-2y=20．①
    5x+3y=8．②
    ①×3+②×2，得19x=76，x=4．
    把x=4代入②，得y=-4．
    所以方程组的解是x=4，y=-4．
  right: |
    第一个化成3x-2y=20
    y=1.5x-10
    代入第二个 5x+4.5x-30=8
    9.5x=38
    x=4 y=-4
  wrong: |
    ①×6得3x-2(y+1)=3
    3x-2y=5 ③
    ③×3+②×2得19x=31
    x=31/19
    代入②得y=-1/19
    所以x=31/19，y=-1/19
  mistake: |
    Does not multiply the right side by 6 when clearing denominators.
- number: "15"
  text: |
    解不等式组$\begin{cases}5x+4>2(x-2)\\\frac{x+5}{3}\ge\frac{3x+1}{2}\end{cases}$，并写出它的所有整数解．
  needs: computation
  reference: |
    解第一个不等式，得x>-8/3．
    解第二个不等式，得x≤1．
    所以不等式组的解集是-8/3<x≤1，
    所有整数解为-2，-1，0，1．
  right: |
    ①3x>-8，x>-8/3
    ②2x+10>=9x+3，7>=7x，x<=1
    所以-8/3<x<=1
    整数解有-2、-1、0、1
  wrong: |
    解：由①得x＞-8/3
    由②得2x+10≥9x+3
    -7x≥-7
    x≥1
    ∴解集为x≥1，整数解是1，2，3……
  mistake: |
    Does not reverse the inequality when dividing by -7.
- number: "16"
  text: |
    化简：$(2x-3y)^{2}-(x+2y)(x-2y)-3x(x-y)$．
  needs: computation
  reference: |
    原式=4x^2-12xy+9y^2-(x^2-4y^2)-3x^2+3xy
    =13y^2-9xy
  right: |
    4x方-12xy+9y方-x方+4y方-3x方+3xy
    =-9xy+13y方
  wrong: |
    原式=4x^2-12xy+9y^2-(x^2-2y^2)-3x^2+3xy
    =11y^2-9xy
  mistake: |
    Squares 2y as 2y^2 in the difference of squares.
- number: "17"
  text: |
    先化简，再求值：$\left(1-\frac{5}{a+3}\right)\div\frac{a^{2}-4a+4}{2a+6}$，其中$a=2+\sqrt{6}$．
  needs: computation
  reference: |
    原式=(a-2)/(a+3)·2(a+3)/(a-2)^2
    =2/(a-2)
    当a=2+√6时，原式=2/√6=√6/3．
  right: |
    解：原式＝（a-2）/（a+3）×2（a+3）/（a-2）²
    ＝2/（a-2）
    把a＝2+√6代入
    2/√6＝2√6/6＝√6/3
  wrong: |
    原式=(a-2)/(a+3)*2(a+3)/(a-2)^2
    =2/(a-2)
    当a=2+√6时
    原式=2/√6=√6/6
  mistake: |
    Loses the factor 2 when rationalising 2/√6.
- number: "18"
  text: |
    在$\triangle ABC$中，$AB=AC$，点$M$，$N$都在边$BC$上（点$M$在点$B$，$N$之间），且$BN=CM$．求证：$\angle BAM=\angle CAN$．
  needs: proof
  reference: |
    证明：∵AB=AC，∴∠B=∠C．
    ∵BN=CM，∴BN-MN=CM-MN，即BM=CN．
    在△ABM和△ACN中，AB=AC，∠B=∠C，BM=CN，
    ∴△ABM≌△ACN(SAS)．
    ∴∠BAM=∠CAN．
  right: |
    因为AB=AC 所以角B=角C
    又因为BN=CM
    所以三角形ABN全等于三角形ACM（边角边）
    所以角BAN=角CAM
    两边都减去角MAN，得角BAM=角CAN
  wrong: |
    证明：∵BN=CM
    ∴BM=CN
    又∵AB=AC
    两条边对应相等的两个三角形全等
    ∴△ABM≌△ACN
    ∴∠BAM=∠CAN
  mistake: |
    Wrong reason: claims congruence from two sides only, never showing the included angles equal.
- number: "19"
  text: |
    在平行四边形$ABCD$中，延长$AB$到点$E$，使$BE=AB$，连接$BD$，$CE$．若$\angle ADB+\angle BCD=90^{\circ}$，求证：四边形$BECD$是矩形．
  needs: proof
  reference: |
    证明：∵四边形ABCD是平行四边形，
    ∴AB∥CD，AB=CD，∠A=∠BCD．
    ∵BE=AB，点E在AB的延长线上，
    ∴BE∥CD，BE=CD，
    ∴四边形BECD是平行四边形．
    ∵∠DBE=∠ADB+∠A=∠ADB+∠BCD=90°，
    ∴四边形BECD是矩形．
  right: |
    ∵ABCD是平行四边形
    ∴DC//AB，DC=AB=BE，AD//BC
    ∴DC平行且等于BE，BECD是平行四边形
    ∵AD//BC ∴∠ADB=∠DBC
    ∴∠DBC+∠BCD=90°
    ∴∠BDC=180°-90°=90°
    有一个角是直角的平行四边形是矩形，所以BECD是矩形
  wrong: |
    因为ABCD是平行四边形，所以CD//AB，CD=AB
    因为BE=AB，所以CD//BE且CD=BE
    所以BECD是平行四边形
    所以BC和DE互相平分
    对角线互相平分的平行四边形是矩形
    所以BECD是矩形
  mistake: |
    Wrong reason: bisecting diagonals do not make a rectangle; the angle condition is never used.
- number: "20"
  part: "1"
  text: |
    学校劳动基地准备购买番茄苗和草莓苗．已知购买4盘番茄苗和3盘草莓苗共需153元，购买5盘番茄苗比购买2盘草莓苗多花36元．
    求每盘番茄苗和每盘草莓苗的价格；
  needs: meaning
  reference: |
    设每盘番茄苗x元，每盘草莓苗y元．
    由题意，得4x+3y=153，5x-2y=36．
    解得x=18，y=27．
    答：每盘番茄苗18元，每盘草莓苗27元．
  right: |
    设番茄x元 草莓y元
    4x+3y=153
    5x=2y+36
    8x+6y=306，15x-6y=108
    23x=414
    x=18，y=27
    答：番茄苗18元一盘，草莓苗27元一盘
  wrong: |
    设番茄苗每盘x元，草莓苗每盘y元
    4x+3y=153
    5x-2y=36
    解得x=18，y=27
    答：番茄苗每盘27元，草莓苗每盘18元
  mistake: |
    Swaps the two prices in the final answer.
- number: "20"
  part: "2"
  text: |
    学校劳动基地准备购买番茄苗和草莓苗．已知购买4盘番茄苗和3盘草莓苗共需153元，购买5盘番茄苗比购买2盘草莓苗多花36元．
    若两种苗共购买40盘，且总费用不超过880元，最多可以购买多少盘草莓苗？
  needs: meaning
  reference: |
    由（1）知每盘番茄苗18元，每盘草莓苗27元．
    设购买草莓苗m盘，则27m+18(40-m)≤880，
    解得m≤160/9．
    因为m为整数，所以m最大为17．
    答：最多可以购买17盘草莓苗．
  right: |
    全买番茄要18×40=720元，还剩160
    换一盘草莓多花9元
    160÷9=17余7
    最多17盘
  wrong: |
    设草莓苗m盘
    27m+18(40-m)≤880
    9m≤160
    m≤160/9≈17.8
    答：最多买18盘
  mistake: |
    Rounds up to 18 trays, which cost 882 yuan.
- number: "21"
  part: "1"
  text: |
    某社区要用总长34 m的篱笆围一个矩形花圃．花圃一面靠墙（墙长17 m），另外三面用篱笆围成，并在与墙平行的一边留一个宽2 m的出入口（出入口不用篱笆），篱笆恰好用完．设花圃与墙垂直的一边长为$x$ m．
    若花圃的面积为$154\ \mathrm{m}^{2}$，求$x$的值；
  needs: meaning
  reference: |
    与墙平行的一边长为34+2-2x=(36-2x) m．
    由题意，得x(36-2x)=154，
    即x^2-18x+77=0，
    解得x1=7，x2=11．
    当x=7时，36-2x=22>17，舍去；
    当x=11时，36-2x=14<17，符合题意．
    答：x的值为11．
  right: |
    x(36-2x)=154
    x²-18x+77=0
    (x-7)(x-11)=0
    x=7的话长22米，墙不够长，舍
    x=11时长14米可以
    所以x=11
  wrong: |
    解：x(34+2-2x)=154
    x^2-18x+77=0
    x1=7,x2=11
    答：x的值为7或11
  mistake: |
    Keeps x=7, whose 22 m side is longer than the 17 m wall.
- number: "21"
  part: "2"
  text: |
    某社区要用总长34 m的篱笆围一个矩形花圃．花圃一面靠墙（墙长17 m），另外三面用篱笆围成，并在与墙平行的一边留一个宽2 m的出入口（出入口不用篱笆），篱笆恰好用完．设花圃与墙垂直的一边长为$x$ m．
    花圃的面积能否达到$170\ \mathrm{m}^{2}$？请说明理由．
  needs: meaning
  reference: |
    不能．理由如下：
    若x(36-2x)=170，则x^2-18x+85=0．
    Δ=324-340=-16<0，方程没有实数根．
    所以花圃的面积不能达到170 m^2．
  right: |
    不能
    S=x(36-2x)=-2(x-9)²+162
    怎么都不会超过162，162<170，所以到不了
  wrong: |
    x(36-2x)=170
    x²-18x+85=0
    △=324+340=664＞0
    方程有解，所以能达到
  mistake: |
    Computes the discriminant as b^2+4ac and concludes that it is possible.
