# Model-written paper and solutions; all labels are model-labelled.
- number: "1"
  text: |
    下列各数中，最小的是（　　）
    A. $-|-3|$
    B. $(-2)^{2}$
    C. $-\sqrt{10}$
    D. $-\dfrac{5}{2}$
  needs: computation
  reference: |
    -|-3|=-3，(-2)²=4，-5/2=-2.5
    因为√10>3，所以-√10<-3<-5/2<4
    故选C
  right: |
    C
  wrong: |
    -|-3|=-3，比-2.5小
    根号10是3点几，所以-根号10>-3
    选A
  mistake: 比较负数时方向弄反，误认为-√10>-3；应选C
- number: "2"
  text: |
    下列运算正确的是（　　）
    A. $m^{3}\cdot m^{5}=m^{15}$
    B. $(-3m^{2})^{3}=-27m^{6}$
    C. $m^{10}\div m^{2}=m^{5}$
    D. $(m-4)^{2}=m^{2}-16$
  needs: computation
  reference: |
    A项应为m^8，C项应为m^8，D项应为m²-8m+16
    B项：(-3m²)³=(-3)³·m^6=-27m^6，正确
    故选B
  right: |
    选b，-3的三次方是-27，指数2×3=6
  wrong: |
    10÷2=5 所以选C
  mistake: 同底数幂相除时把指数相除，应为指数相减；应选B
- number: "3"
  text: |
    若代数式 $\dfrac{\sqrt{x+7}}{x-3}$ 在实数范围内有意义，则 $x$ 的取值范围是（　　）
    A. $x\geqslant -7$
    B. $x>-7$ 且 $x\neq 3$
    C. $x\neq 3$
    D. $x\geqslant -7$ 且 $x\neq 3$
  needs: computation
  reference: |
    由题意得x+7≥0且x-3≠0
    解得x≥-7且x≠3
    故选D
  right: |
    根号里x+7>=0，x>=-7
    分母不能是0，x不等于3
    D
  wrong: |
    x+7>0且x-3≠0
    ∴x>-7且x≠3
    选B
  mistake: 漏掉被开方数可以等于0的情形；应选D
- number: "4"
  text: |
    用配方法解方程 $x^{2}-14x+11=0$，配方后所得的方程是（　　）
    A. $(x-7)^{2}=38$
    B. $(x+7)^{2}=38$
    C. $(x-7)^{2}=60$
    D. $(x-14)^{2}=185$
  needs: computation
  reference: |
    移项，得x²-14x=-11
    配方，得x²-14x+49=-11+49
    即(x-7)²=38，故选A
  right: |
    (x-7)^2-49+11=0
    (x-7)^2=38
    选A
  wrong: |
    x²-14x=11
    x²-14x+49=60
    （x-7）²=60
    答案：C
  mistake: 常数项11移项时没有变号；应选A
- number: "5"
  text: |
    某社区回收站七月份回收旧书 400 本，七、八、九三个月共回收旧书 1456 本．设八、九月份回收量的月平均增长率为 $x$，则可列方程为（　　）
    A. $400(1+x)^{2}=1456$
    B. $400(1+2x)=1456$
    C. $400+400(1+x)+400(1+x)^{2}=1456$
    D. $400(1+x)+400(1+x)^{2}=1456$
  needs: meaning
  reference: |
    八月份回收400(1+x)本，九月份回收400(1+x)²本
    三个月合计：400+400(1+x)+400(1+x)²=1456
    故选C
  right: |
    三个月要加起来，选C
  wrong: |
    增长了两次，400(1+x)^2=1456，A
  mistake: 把三个月的总量看成九月份一个月的量；应选C
- number: "6"
  text: |
    计算：$\left(-\dfrac{2}{3}\right)^{-2}-\sqrt[3]{-64}=$______．
  needs: computation
  reference: |
    原式=9/4-(-4)
    =25/4
  right: |
    2.25+4=6.25
  wrong: |
    原式=4/9+4
    =40/9
  mistake: 负整数指数幂没有取倒数，(-2/3)^(-2)应为9/4
- number: "7"
  text: |
    分解因式：$3a^{3}-147ab^{2}=$______．
  needs: computation
  reference: |
    原式=3a(a²-49b²)
    =3a(a+7b)(a-7b)
  right: |
    3a（a-7b）（a+7b）
  wrong: |
    3a(a^2-49b^2)
  mistake: 分解不彻底，a²-49b²还能用平方差公式分解
- number: "8"
  text: |
    若 $|2x-5|=13$，则 $x$ 的值为______．
  needs: computation
  reference: |
    2x-5=13或2x-5=-13
    解得x=9或x=-4
  right: |
    9或-4
  wrong: |
    2x-5=13
    2x=18
    x=9
  mistake: 漏掉2x-5=-13的情形，丢了x=-4
- number: "9"
  text: |
    若关于 $x$ 的方程 $x^{2}-8x+3m-2=0$ 有两个不相等的实数根，则 $m$ 的取值范围是______．
  needs: computation
  reference: |
    Δ=(-8)²-4(3m-2)=72-12m
    由Δ>0，得72-12m>0
    解得m<6
  right: |
    △=64-4(3m-2)＞0
    64-12m+8＞0
    12m＜72
    m＜6
  wrong: |
    b^2-4ac=64-12m+8>0
    -12m>-72
    m>6
  mistake: 不等式两边除以负数时没有改变不等号方向
- number: "10"
  text: |
    已知 $x_{1}$，$x_{2}$ 是方程 $2x^{2}-9x-4=0$ 的两个根，则 $\dfrac{1}{x_{1}}+\dfrac{1}{x_{2}}=$______．
  needs: computation
  reference: |
    由根与系数的关系，得x1+x2=9/2，x1·x2=-2
    1/x1+1/x2=(x1+x2)/(x1·x2)=-9/4
  right: |
    韦达定理 x1+x2=4.5 x1x2=-2
    4.5÷(-2)=-2.25
  wrong: |
    x1+x2=-9/2，x1x2=-2
    原式=(x1+x2)/(x1x2)=9/4
  mistake: 把两根之和记成b/a，应为-b/a=9/2
- number: "11"
  part: "1"
  text: |
    计算：
    （1）$-2^{4}\div(-8)+\left(\dfrac{5}{6}-\dfrac{4}{9}\right)\times(-36)$；
  needs: computation
  reference: |
    原式=-16÷(-8)+(7/18)×(-36)
    =2-14
    =-12
  right: |
    解：原式=-16÷(-8)+5/6×(-36)-4/9×(-36)
    =2-30+16
    =-12
  wrong: |
    原式=16÷(-8)+7/18×(-36)
    =-2-14
    =-16
  mistake: 把-2⁴算成16，应为-16
- number: "11"
  part: "2"
  text: |
    计算：
    （2）$\sqrt{147}-6\sqrt{\dfrac{1}{3}}+\left|\sqrt{3}-2\right|$；
  needs: computation
  reference: |
    原式=7√3-2√3+(2-√3)
    =4√3+2
  right: |
    =7根号3-2根号3+2-根号3
    =2+4根号3
  wrong: |
    解：原式=7√3-2√3+√3-2
    =6√3-2
  mistake: √3-2是负数，去绝对值应得2-√3
- number: "11"
  part: "3"
  text: |
    计算：
    （3）$(2x-3)^{2}-(x+4)(3x-1)$．
  needs: computation
  reference: |
    原式=4x²-12x+9-(3x²+11x-4)
    =4x²-12x+9-3x²-11x+4
    =x²-23x+13
  right: |
    4x^2-12x+9-(3x^2-x+12x-4)=4x^2-12x+9-3x^2+x-12x+4=x^2-23x+13
  wrong: |
    原式=4x²-6x+9-（3x²+11x-4）
    =4x²-6x+9-3x²-11x+4
    =x²-17x+13
  mistake: 完全平方公式的中间项漏乘2，应为-12x
- number: "12"
  part: "1"
  text: |
    解下列方程：
    （1）$\dfrac{3x+1}{4}-\dfrac{x-4}{6}=5$；
  needs: computation
  reference: |
    去分母，得3(3x+1)-2(x-4)=60
    去括号，得9x+3-2x+8=60
    移项、合并同类项，得7x=49
    系数化为1，得x=7
  right: |
    两边同乘24
    6(3x+1)-4(x-4)=120
    14x+22=120
    14x=98
    x=7
  wrong: |
    解：3(3x+1)-2(x-4)=5
    9x+3-2x+8=5
    7x=-6
    x=-6/7
  mistake: 去分母时右边的5漏乘12
- number: "12"
  part: "2"
  text: |
    解下列方程：
    （2）$\dfrac{x+1}{x-4}-\dfrac{40}{x^{2}-16}=1$；
  needs: computation
  reference: |
    两边同乘(x+4)(x-4)，得(x+1)(x+4)-40=x²-16
    整理，得5x=20，解得x=4
    检验：当x=4时，(x+4)(x-4)=0，x=4是增根
    所以原方程无解
  right: |
    (x+1)(x+4)-40=x^2-16
    x^2+5x-36=x^2-16
    5x=20，x=4
    代回去分母为0，是增根
    ∴原方程无解
  wrong: |
    解：去分母得（x+1）（x+4）-40=x²-16
    x²+5x+4-40=x²-16
    5x=20
    所以原方程的解为x=4
  mistake: 没有检验，x=4是增根，原方程无解
- number: "12"
  part: "3"
  text: |
    解下列方程：
    （3）$5x(x-6)=2(x-6)$；
  needs: computation
  reference: |
    移项，得5x(x-6)-2(x-6)=0
    因式分解，得(x-6)(5x-2)=0
    所以x1=6，x2=2/5
  right: |
    5x²-30x=2x-12
    5x²-32x+12=0
    十字相乘 (5x-2)(x-6)=0
    x₁=0.4，x₂=6
  wrong: |
    两边约掉x-6
    5x=2
    x=2/5
  mistake: 两边同除以可能为0的x-6，丢了根x=6
- number: "12"
  part: "4"
  text: |
    解下列方程：
    （4）$3x^{2}-8x+2=0$．
  needs: computation
  reference: |
    a=3，b=-8，c=2
    Δ=64-24=40>0
    x=(8±2√10)/6=(4±√10)/3
    所以x1=(4+√10)/3，x2=(4-√10)/3
  right: |
    x^2-(8/3)x=-2/3
    (x-4/3)^2=10/9
    x-4/3=±√10/3
    x=(4±√10)/3
  wrong: |
    a=3 b=-8 c=2
    △=64-24=40
    x=(8±2√10)/3
    x1=(8+2√10)/3 x2=(8-2√10)/3
  mistake: 求根公式的分母写成a，应为2a=6
- number: "13"
  text: |
    解方程组：$\begin{cases}3x+4y=7,\\ \dfrac{x}{2}-\dfrac{y-1}{3}=\dfrac{7}{2}.\end{cases}$
  needs: computation
  reference: |
    记3x+4y=7为①
    第二个方程两边乘6并整理，得3x-2y=19 ②
    ①-②，得6y=-12，y=-2
    代入①，得x=5
    所以方程组的解为x=5，y=-2
  right: |
    ②×6得 3x-2y+2=21，3x=19+2y
    代入① 19+2y+4y=7
    y=-2
    3x=15，x=5
    ∴｛x=5，y=-2
  wrong: |
    ②×6：3x-2y-2=21
    3x-2y=23 ③
    ①-③：6y=-16
    y=-8/3
    代入①得x=53/9
    所以x=53/9,y=-8/3
  mistake: 去括号时符号错误，-2(y-1)应为-2y+2
- number: "14"
  text: |
    解不等式组 $\begin{cases}5x+4>2(x-1),\\ \dfrac{x+5}{3}\geqslant\dfrac{3x+1}{4},\end{cases}$ 并写出它的所有整数解．
  needs: computation
  reference: |
    解第一个不等式，得x>-2
    解第二个不等式：4(x+5)≥3(3x+1)，得x≤17/5
    不等式组的解集为-2<x≤17/5
    所有整数解为-1，0，1，2，3
  right: |
    由①得3x>-6，x>-2
    由②得4x+20>=9x+3，x<=3.4
    所以-2<x<=3.4
    整数解有-1、0、1、2、3
  wrong: |
    解①得x＞-2
    解②得x≤17/5
    ∴-2＜x≤17/5
    整数解为-2，-1，0，1，2，3
  mistake: 解集不含-2，却把-2列入整数解
- number: "15"
  text: |
    先化简，再求值：$\left(1-\dfrac{7}{x+3}\right)\div\dfrac{x^{2}-8x+16}{2x+6}$，其中 $x=4+\sqrt{6}$．
  needs: computation
  reference: |
    原式=(x-4)/(x+3)·2(x+3)/(x-4)²
    =2/(x-4)
    当x=4+√6时，原式=2/√6=√6/3
  right: |
    解：原式=(x+3-7)/(x+3)÷[(x-4)^2/(2(x+3))]
    =(x-4)/(x+3)×2(x+3)/(x-4)^2
    =2/(x-4)
    把x=4+根号6代入，得2/根号6=(根号6)/3
  wrong: |
    原式=(x-4)/(x+3)×2(x+3)/(x-4)²
    =2/(x-4)
    当x=4+√6时
    原式=2/√6=2√6/36=√6/18
  mistake: 分母有理化时把√6×√6算成36，应为6
- number: "16"
  part: "1"
  text: |
    已知 $a=\sqrt{11}+\sqrt{7}$，$b=\sqrt{11}-\sqrt{7}$，求下列各式的值：
    （1）$a^{2}b-ab^{2}$；
  needs: computation
  reference: |
    ab=11-7=4，a-b=2√7
    原式=ab(a-b)=4×2√7=8√7
  right: |
    ab=4 a-b=2√7
    提公因式 ab(a-b)=8√7
  wrong: |
    ab=11-7=4，a+b=2√11
    原式=ab(a+b)=8√11
  mistake: 提公因式时把减号抄成加号，应为ab(a-b)
- number: "16"
  part: "2"
  text: |
    已知 $a=\sqrt{11}+\sqrt{7}$，$b=\sqrt{11}-\sqrt{7}$，求下列各式的值：
    （2）$\dfrac{b}{a}+\dfrac{a}{b}$．
  needs: computation
  reference: |
    a+b=2√11，ab=4
    原式=((a+b)²-2ab)/(ab)
    =(44-8)/4=9
  right: |
    a²=18+2√77，b²=18-2√77，ab=4
    原式=(a²+b²)/(ab)=36/4=9
  wrong: |
    通分=(a^2+b^2)/(ab)
    =(a+b)^2/(ab)
    =44/4
    =11
  mistake: 把a²+b²当成(a+b)²，漏减2ab
- number: "17"
  text: |
    在 $\triangle ABC$ 中，$AB=AC$，点 $D$，$E$ 分别在边 $AB$，$AC$ 上，且 $\angle BCD=\angle CBE$．求证：$AD=AE$．
  needs: proof
  reference: |
    ∵AB=AC，∴∠DBC=∠ECB
    在△DBC和△ECB中，∠DBC=∠ECB，BC=CB，∠BCD=∠CBE
    ∴△DBC≌△ECB（ASA）
    ∴BD=CE
    ∴AB-BD=AC-CE，即AD=AE
  right: |
    因为AB=AC，所以角ABC=角ACB
    又因为角CBE=角BCD，两式相减得角ABE=角ACD
    角A是公共角，AB=AC
    所以三角形ABE全等于三角形ACD（角边角）
    所以AD=AE
  wrong: |
    证明：∵AB=AC
    ∴∠DBC=∠ECB
    又∵∠BCD=∠CBE
    ∴∠BDC=∠CEB
    ∴△DBC≌△ECB（AAA）
    ∴BD=CE
    ∴AD=AE
  mistake: 用三个角对应相等（AAA）判定全等，理由不成立；应利用公共边BC
- number: "18"
  text: |
    在平行四边形 $ABCD$ 中，延长 $AB$ 到点 $M$，延长 $CD$ 到点 $N$，使 $BM=DN$，连接 $AN$，$CM$．求证：$AN=CM$．
  needs: proof
  reference: |
    ∵四边形ABCD是平行四边形，∴AB∥CD，AB=CD
    ∵BM=DN，∴AB+BM=CD+DN，即AM=CN
    又AM∥CN，∴四边形AMCN是平行四边形
    ∴AN=CM
  right: |
    证：∵ABCD是平行四边形
    ∴AD=CB，∠ADC=∠ABC
    ∴∠ADN=∠CBM（等角的补角相等）
    又DN=BM
    ∴△ADN≌△CBM(SAS)
    ∴AN=CM
  wrong: |
    因为ABCD是平行四边形，所以AD=BC
    在三角形ADN和三角形CBM中
    AD=CB，DN=BM，AN=CM
    所以两个三角形全等(SSS)
    所以AN=CM
  mistake: 把要证的AN=CM当作全等的条件，循环论证
- number: "19"
  text: |
    王老师家到科技馆的路程为 9 km．他骑电动自行车前往比骑普通自行车前往少用 15 min，已知电动自行车的平均速度是普通自行车的 1.5 倍．求电动自行车的平均速度（单位：km/h）．
  needs: meaning
  reference: |
    设普通自行车的平均速度为x km/h，则电动自行车为1.5x km/h
    15 min=1/4 h，由题意得9/x-9/(1.5x)=1/4
    解得x=12
    经检验，x=12是原方程的解且符合题意
    1.5×12=18
    答：电动自行车的平均速度为18 km/h
  right: |
    速度比是3:2，所以时间比是2:3
    差1份是15分钟，电动车用30分钟=0.5小时
    9÷0.5=18
    答：电动车每小时18千米
  wrong: |
    解：设自行车速度x km/h
    9/x-9/(1.5x)=15
    3/x=15
    x=0.2 经检验是方程的解
    1.5×0.2=0.3
    答：电动车速度是0.3km/h
  mistake: 没有把15分钟换算成1/4小时
- number: "20"
  part: "1"
  text: |
    学校为劳动基地购买薄荷苗和草莓苗．买 4 盆薄荷苗和 3 盆草莓苗共需 67 元；买 2 盆薄荷苗和 5 盆草莓苗共需 79 元．
    （1）求每盆薄荷苗和每盆草莓苗各多少元；
  needs: meaning
  reference: |
    设每盆薄荷苗x元，每盆草莓苗y元
    由题意得4x+3y=67，2x+5y=79
    解得x=7，y=13
    答：每盆薄荷苗7元，每盆草莓苗13元
  right: |
    设薄荷x元 草莓y元
    4x+3y=67①
    2x+5y=79②
    ②×2-①得7y=91 y=13
    4x=67-39=28 x=7
    答：薄荷苗7元一盆，草莓苗13元一盆
  wrong: |
    解：设薄荷苗每盆x元，草莓苗每盆y元
    4x+3y=67，2x+5y=79
    解得x=7，y=13
    答：薄荷苗每盆13元，草莓苗每盆7元。
  mistake: 作答时把两种苗的单价写反了
- number: "20"
  part: "2"
  text: |
    学校为劳动基地购买薄荷苗和草莓苗．买 4 盆薄荷苗和 3 盆草莓苗共需 67 元；买 2 盆薄荷苗和 5 盆草莓苗共需 79 元．
    （2）学校计划购买这两种苗共 60 盆，总费用不超过 580 元，最多可以购买草莓苗多少盆？
  needs: meaning
  reference: |
    由（1）知薄荷苗每盆7元，草莓苗每盆13元
    设购买草莓苗m盆，则13m+7(60-m)≤580
    解得m≤80/3
    m为整数，所以m最大为26
    答：最多可以购买草莓苗26盆
  right: |
    全买薄荷要60*7=420元，还剩160
    每换一盆草莓多花13-7=6元
    160÷6=26余4
    最多26盆
  wrong: |
    设草莓苗a盆
    13a+7(60-a)≤580
    6a≤160
    a≤80/3
    80/3≈27
    答：最多买27盆
  mistake: 取整时四舍五入，27盆需582元，超出预算；应为26盆
- number: "21"
  text: |
    生物小组用总长 34 m 的围网，一面靠墙围成一块矩形育苗地（靠墙的一边不用围网，围网恰好用完）．已知墙长 15 m，育苗地的面积为 $120\,\mathrm{m}^{2}$，求育苗地垂直于墙的一边的长．
  needs: meaning
  reference: |
    设垂直于墙的一边长为x m，则平行于墙的一边长为(34-2x) m
    由题意得x(34-2x)=120，即x²-17x+60=0
    解得x1=5，x2=12
    当x=5时，34-2x=24>15，舍去；当x=12时，34-2x=10<15，符合题意
    答：垂直于墙的一边长为12 m
  right: |
    设和墙平行的边是y米
    y(34-y)/2=120
    y^2-34y+240=0
    y=10或y=24（比墙长，舍）
    (34-10)÷2=12
    答：垂直于墙的边长12米
  wrong: |
    解：设垂直于墙的边为xm
    x（34-2x）=120
    x²-17x+60=0
    x1=5，x2=12
    答：这条边长5m或12m
  mistake: 忽略墙长15 m的限制，没有舍去x=5
