"""Classes of words that tell handling a thing from gesturing, looking and going.

They describe the languages, never one world's objects. A noun in none of them is a thing, and a
verb in none of them handles its object.
"""

from hakotui.matcher.wordlists import NO_OBJECTS, POSITIONS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BODY = _words(
    """目 眼 瞳 瞼 まぶた まつげ 睫毛 目元 目尻 目頭 眉 眉間 眉根 眉毛 額 おでこ こめかみ 顔 頭
    後頭部 髪 髪の毛 前髪 毛先 毛 髭 ひげ 耳 耳たぶ 耳元 鼻 鼻先 頬 ほお ほっぺ ほっぺた 口 口元
    口角 唇 舌 歯 奥歯 顎 あご 喉 のど 首 小首 首筋 うなじ 肩 腕 肘 ひじ 手 掌 手のひら 手首 甲
    指 指先 爪 拳 こぶし 握り拳 胸 胸元 腹 お腹 おなか 脇腹 背 背中 背筋 腰 尻 足 脚 膝 ひざ 腿
    太もも 脛 ふくらはぎ 足首 踵 かかと つま先 爪先 肌 体 身 身体 全身 上体 半身 関節 筋肉 汗 涙
    唾 よだれ 鼻水 寝癖 寝ぐせ 皺 しわ ポニーテール 三つ編み 親指 小指 人差し指 中指 薬指 尻尾
    しっぽ 傷 傷口
    eye eyelid eyebrow brow forehead temple face head hair bang fringe beard ear nose cheek
    mouth lip tongue tooth teeth chin jaw throat neck shoulder arm elbow hand palm wrist finger
    fingertip thumb nail knuckle fist chest heart stomach belly back spine waist hip leg lap
    knee thigh ankle heel foot feet toe skin body muscle limb sweat tear ponytail"""
)
# Of what a character wears, which no world lists.
CLOTHING_PARTS = _words(
    """服 衣服 洋服 着物 袖 袖口 裾 襟 襟元 えり ポケット 懐 フード スカート ズボン 靴紐 身なり
    制服
    sleeve collar cuff hem pocket clothes clothing skirt trouser shirt hood shoelace"""
)
WORN = _words(
    """手袋 マスク 腕時計 指輪 ネックレス イヤホン ヘッドホン 眼鏡 メガネ めがね ネクタイ リボン
    帽子 エプロン マフラー シャツ 上着 帯 ベルト 靴
    glass spectacle tie ribbon hat cap apron scarf jacket coat belt dress shoe"""
)
ADJUSTING = _words(
    """直す 整える 押し上げる 緩める 正す 掛け直す
    adjust straighten smooth loosen tighten fix"""
)
PEOPLE = _words(
    """姉 妹 兄 弟 父 母 親 姉妹 兄弟 祖父 祖母 娘 息子 夫 妻 家族 友 友達 友人 仲間 相手 相棒
    先生 先輩 後輩 同僚 上司 部下 客 店員 店主 生徒 子 子供 少女 少年 男 女 人 皆 みんな 全員
    自分 互い 彼女 彼 さん ちゃん 君 くん 様 氏 達 たち 長 師 者 員 師匠 助手 弟子
    sister brother mother father mom dad friend partner companion teacher student guest customer
    colleague child kid girl boy man woman everyone someone other her him me you us herself
    himself myself themselves yourself"""
)
CREATURES = _words("猫 犬 子猫 子犬 馬 鳥 兎 人形 ぬいぐるみ 縫いぐるみ cat dog horse doll")

# Named alone, these belong to something that is there.
PARTS = _words(
    """アンテナ ゼンマイ 引き金 鞘 絞り 倍率 周波数 風量 弱火 強火 中火 手すり 取手 ドアノブ
    受け皿 出力 電圧 留め金 天板 掛け金 蝶番 錠前 側板 口金 網 絵柄 電源 スイッチ ボタン つまみ
    ツマミ ダイヤル レバー ハンドル ペダル ノブ 取っ手 把手 持ち手 柄 蓋 ふた フタ キャップ 栓
    画面 液晶 音量 ボリューム チャンネル 温度 火力 設定 モード タイマー アラーム コード プラグ
    コンセント ページ 頁 表紙 背表紙 目次 縁 ふち 角 先 先端 底 表面 側面 刃 芯 弦 鍵盤 背もたれ
    肘掛け ひじ掛け 座面 ファスナー チャック ジッパー 留め具 金具 目盛り 文字盤 シャッター
    ピント ノズル 注ぎ口 皮 殻 封 包装 ラベル 火 炎 明かり 灯り 灯 電気 照明 埃 ほこり ホコリ
    汚れ 水滴 段 面 キー 受話器 番組 アプリ ファイル
    antenna trigger hinge clasp crank frequency station brightness focus power switch button
    knob dial lever handle pedal lid cap screen display volume channel setting temperature timer
    alarm cord plug page cover spine edge rim corner tip bottom surface blade string armrest
    backrest zipper latch shutter nozzle spout peel label flame light dust heat"""
)
# Parts of whatever they are said to be of, and otherwise things.
FITTINGS = _words(
    """扉 ドア 戸 引き出し 引出し 抽斗 棚 棚板 窓 鍵 錠 蛇口 針 紐 ひも ねじ ネジ カバー レンズ
    キーボード トレイ クッション 葉 枝 ガラス タイヤ ベル フィルター 冷凍室 野菜室 タンク シート
    ケーブル
    door drawer shelf shelve window lock tap faucet strap screw lens keyboard key tray cushion
    leaf leave branch wheel bell filter wick"""
)
# Said to be of a thing, these still come apart from it.
ACCESSORIES = _words(
    """リモコン 充電器 電池 説明書 ケース 箱 袋 替え コントローラー マウス 楽譜 ピック 写真 絵
    remote charger battery manual case box bag controller"""
)
# The ends of names of things that hold or carry others: what is "of" them is in or on them.
HOLDERS = (
    *("庫", "棚", "箱", "袋", "机", "台", "卓", "皿", "鍋", "瓶", "缶", "壺", "籠", "かご", "カゴ"),
    *("鞄", "かばん", "カバン", "バッグ", "リュック", "ケース", "ボックス", "ラック", "テーブル"),
    *("デスク", "カウンター", "カップ", "コップ", "グラス", "ポット", "ボトル", "碗", "椀", "鉢"),
    *("ボウル", "パン", "タンス", "箪笥", "たんす", "クローゼット", "ロッカー", "引き出し", "筒"),
    *(
        "入れ",
        "立て",
        "ソファ",
        "ソファー",
        "ベッド",
        "椅子",
        "財布",
        "バスケット",
        "槽",
        "桶",
        "樽",
    ),
)
WATER = _words("水 湯 お湯 お水 熱湯 water")
WATER_SOURCES = (
    *("蛇口", "水道", "シンク", "流し", "洗面", "井戸", "ポット", "やかん", "ケトル", "じょうろ"),
    *("ジョウロ", "ホース", "シャワー", "浴槽", "風呂", "水筒", "水差し"),
    *("sink", "tap", "faucet", "kettle", "well", "hose", "watering"),
)

PLACES = POSITIONS | _words(
    """側 そば 元 もと 手元 足元 周り 周囲 向こう 奥側 内側 外側 裏側 真ん中 中央 片隅 隙間 間
    上段 下段 正面 向かい 背後 左 右 一部 残り 続き 半分 一切れ 一枚 一つ
    top side front middle center centre inside rest half content end piece slice sip bite gulp
    strand couple spoonful handful pinch bit one some pair sheet stack pile bunch"""
)
NO_THINGS = NO_OBJECTS | _words(
    """ステップ 地団駄 間合い 仏頂面 しかめ面 しかめっ面 渋面 キス 小走り 早足 知恵 図 弧 宙返り
    癖 恥 欲 腹の虫 生唾 固唾 苦虫 眉尻 本題 口火 見当 手間 歩幅 吐息 寝息 鼻息 深呼吸 咳 咳払い
    くしゃみ 瞬き まばたき 微笑み 微笑 苦笑 笑い 笑い声 小声 大声 歓声 悲鳴 鼻歌 口笛 歌 曲 音楽
    メロディ メロディー リズム 拍子 拍手 相槌 相づち あいづち 頬杖 あぐら 胡坐 胡座 正座 腕組み
    寝返り 足音 物音 舌打ち 舌鼓 仕草 しぐさ 身振り 手振り 素振り ふり 振り 真似 ポーズ
    ジェスチャー サイン 合図 ピース ウインク ハイタッチ お辞儀 会釈 礼 目線 眼差し まなざし
    目配せ 面持ち 顔色 口調 調子 声色 トーン 語気 勢い 力 体重 重心 バランス 歩み 足取り 歩調 歩
    速度 ペース 動き 手つき 思い 想い 考え 思考 記憶 思い出 心 気合 気合い 元気 勇気 覚悟 意
    意識 神経 感情 怒り 喜び 驚き 不安 緊張 眠気 疲れ 痛み 機嫌 気配 雰囲気 沈黙 静寂 一拍 拍
    一呼吸 一瞬 時 暇 隙 タイミング 機会 余韻 夢 話題 冗談 文句 愚痴 嘘 本音 独り言 一言 名前 名
    答え 問い 理由 意味 意見 内容 情報 メッセージ エラー 文字 字 文 文章 数字 数 線 円 丸 輪 印
    形 色 模様 順番 予定 計画 作戦 案 アイデア 方法 問題 謎 宿題 仕事 作業 用事 家事 勉強 昼寝
    休息 暖 涼 熱 光 日差し 陽 日 風 影 闇 空 宙 虚空 景色 風景 天気 雨 雪 湯気 煙 感触 温もり
    ぬくもり 具合 加減 向き 位置 角度 席 地面 地べた 畳 廊下 階段 道 通路 入口 入り口 出口 玄関
    庭 窓際 窓辺 壁際 室内 家 場 遠く 全体 全部 すべて 何 品 品物 道具 荷物 物事 あれこれ
    sigh yawn smile grin laugh chuckle frown smirk wink nod shrug bow wave gesture gaze stare
    peek expression voice tone word tune song melody music rhythm sound noise silence beat
    second minute thought idea mind memory attention courage composure balance weight posture
    pose position place way distance pace lead chance decision question answer joke story
    subject topic name message note mood feeling patience energy effort interest air smell scent
    aroma warmth view scenery sky sun sunlight wind rain shadow floor ground wall ceiling room
    space area hall hallway stair thing stuff anything everything nothing this that hug kiss pat
    squeeze thumbs-up stretch walk direction frustration irritation conversation impression
    reflection situation emotion motion suggestion decision option temper nerve weather time
    goodbye greeting gasp groan snort chill shiver circle line shape cough whistle sneeze
    tension urge work task day morning night"""
)
ABSTRACT_ENDINGS = (*"さ感性心力声音顔方度的", "笑い", "気味")
ENGLISH_ABSTRACT_ENDINGS = ("ness", "ity", "ence", "ance", "ship", "ly", "self")

# Their objects are seen, sought, thought of, spoken of or passed, and are never touched.
NOT_HANDLING = _words(
    """送る きく みる さがす 抑える 含む 濁す 帯びる 湛える 滲ませる 表す 保つ 取り戻す 数える
    見定める 見極める 探し始める 見物 鑑賞 見る 見詰める 眺める 見上げる 見下ろす 見渡す 見回す
    見返す 見遣る 見守る 見送る 見比べる 見据える 見入る 見惚れる 見掛ける 見失う 見直す
    見合わせる 覗く 覗き込む 睨む 睨み付ける 窺う 伺う 仰ぐ 振り返る 振り向く 向く 観察 確認
    確かめる 凝視 注視 一瞥 注目 チェック 指差す 指さす 指す 指し示す 示す 追う 探す 捜す 探る
    探し回る 探し求める 求める 捜索 物色 見付かる 欲しがる 待つ 願う 望む 期待 頼む 注文 ねだる
    強請る 勧める 思う 思い出す 思い返す 思い浮かべる 思い描く 思い起こす 思い付く 考える
    考え込む 想像 回想 連想 空想 夢見る 懐かしむ 惜しむ 悔やむ 覚える 忘れる 気付く 悩む 迷う
    心配 検討 諦める 我慢 感じる 知る 疑う 信じる 恐れる 馳せる 浮かべる 浮かぶ 辿る 巡らす
    巡らせる 言う 話す 語る 尋ねる 聞く 聴く 問う 答える 呟く 囁く 叫ぶ 呼ぶ 褒める 説明 提案
    自慢 歌う 口ずさむ 促す 誘う 教える 伝える 告げる 笑う 微笑む 頷く 堪える 漏らす 込める
    凝らす 澄ます 真似る 為る する 続ける 避ける 無視 歩く 走る 行く 来る 向かう 進む 戻る 帰る
    出る 入る 通る 渡る 横切る 上る 登る 下りる 降りる 去る 離れる 目指す 近付く 近寄る 歩み寄る
    駆け寄る 立ち去る 立ち上がる 立つ 立ち止まる 通り過ぎる 歩き回る 駆ける 急ぐ 移動 回る
    うろつく 飛び出す 後にする 有る 居る 成る 無くす 失う
    look see watch gaze stare glance peer peek eye observe notice study scan survey regard
    admire check inspect point gesture indicate nod search seek hunt want wish need crave miss
    await wait expect ask request order offer suggest remember recall recollect think imagine
    picture dream consider ponder wonder forget realize realise know feel hear listen smell say
    tell mention describe talk speak whisper mutter murmur call hum sing praise smile laugh grin
    sigh frown shrug walk go went run ran head move step approach enter leave left exit cross
    pass follow wander hurry rush return come stand face pace pretend mime mimic ignore avoid be
    is are was trace count feign act seem reminisce long hope plan decide stroll squint glare"""
)
GOING = _words(
    """歩く 走る 行く 来る 向かう 進む 戻る 帰る 出る 入る 目指す 近付く 近寄る 歩み寄る
    駆け寄る 駆ける 急ぐ 移動 移る 駆け込む 下りる 降りる 運ぶ 向ける 飛び出す
    walk go went run ran head move step approach enter wander hurry rush return come stroll
    leave"""
)
# What these put in, take from or rest on is touched as well.
TOUCHING = _words(
    """つける かける いれる おく のせる さす はる しまう やる かく つぐ よそう 登る 上る 灯す
    点す 遣る 写す 汲む 淹れる 突っ伏す 突っ込む 押し込む 混ぜる 加える 振り掛ける 被せる 巻く
    結ぶ 飾る 干す 収める 納める 植える 撒く 敷く 積む 重ねる 垂らす 嵌める 装着 接続 座り込む
    座る 腰掛ける 掛ける 下ろす 下す 凭れる もたれる 凭れ掛かる 寄り掛かる 寝転ぶ 寝転がる
    寝そべる 寝る 横たわる 潜る 潜り込む 沈める 沈み込む 埋める 預ける 倒れ込む 飛び込む 乗る
    跨がる 包まる くるまる 触れる 触る 当てる 伸ばす 掴まる しがみつく 抱き付く 齧り付く
    かぶりつく 入れる 置く 載せる 乗せる 並べる 注ぐ 仕舞う 戻す 差す 挿す 刺す 差し込む 貼る
    貼り付ける 塗る 付ける 着ける 点ける 盛る 盛り付ける 詰める 移す 放り込む 捨てる 挟む 吊るす
    生ける 活ける 書く 書き込む 書き留める 描く 記す 通す セット 繋ぐ 浸す 立て掛ける くべる
    焼べる メモ 記入
    sit sat lie lay lean flop sink settle perch climb curl put place set pour drop insert slide
    hang write wrote scribble jot reach knock tap type sip bite toss throw stuff spread plug
    rest pull tug flip leaf rummage turn switch play blow"""
)
# Whatever these take is a thing of its own, though its name may also be a deed's (メモ, 料理).
TAKING = _words(
    """取り出す 取り上げる 持つ 持ち上げる 拾う 拾い上げる 掴む 抱える 差し出す 渡す 手渡す
    食べる 飲む 啜る 齧る 頬張る 飲み干す 摘まみ食い 引っ張り出す 抜き取る 手に取る
    grab pick fetch eat ate drink drank"""
)
PHYSICAL = TAKING | _words(
    """あける ひらく しめる たたむ 開く 開ける 閉じる 閉める 広げる 捲る めくる 読む 置く 並べる
    仕舞う 貼る 破る 畳む 握る 運ぶ 盛る 温める 焼く 切る 注ぐ 塗る 被る 着る 羽織る 履く 巻く
    洗う 拭く 磨く 投げる 使う 点ける 鳴らす 押す"""
)
# What these make needs nothing but the means to it: 黒板に猫を描く, ピアノでワルツを弾く.
PRODUCING = _words(
    """描く 書く 書き込む 書き留める 記す 入力 撮る 撮影 写す 弾く 奏でる 演奏 流す 再生 検索
    調べる 映す 表示
    draw sketch write scribble jot type photograph"""
)
# The dictionary has these as deeds alone.
ALSO_THINGS = _words("電話 携帯 携帯電話 料理 包み 飾り 重し")
# After these, the verb before was only meant or made believe.
UNREAL = _words("ふり 振り 真似 仕草 素振り よう 様 ため 為 つもり 積もり みたい")
# After these nouns, the verb before them did happen.
SEQUENCE = _words("後 あと まま 儘 途中 際 瞬間 上 ところ 所")
GAZE = _words("目 視線 目線 眼差し 顔 耳 思い 意識 注意 声 気 話")
