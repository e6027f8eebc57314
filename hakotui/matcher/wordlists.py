"""Closed classes of words. They describe the languages, never one world's objects."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


GENERIC_NOUNS = _words("床 壁 天井 空気 部屋 場所")

# The end of a name that only says what form a thing comes in.
FORMS = _words(
    "豆 粒 粉 葉 束 帳 玉 片 紙 表 類 一式 端末 パック ボトル セット ロール チューブ スティック"
)
# These give a form after goods (マッチ箱), but a purpose after anything else (筆箱).
PACKAGES = _words("箱 袋 缶 瓶")
ENGLISH_FORMS = _words("bean bunch bundle set pack packet roll pile stack carton bar loaf")
# These only look like a thing and its form.
FALSE_FORMS = _words("電話帳 ペットボトル ピンセット 目玉 水玉 火の粉 壁紙 色紙 型紙 表紙")

# A class of things, which an abbreviation before it already implies (携帯 is a 電話).
CLASSES = _words(
    "電話 時計 カップ バッグ クリーム レンズ テープ ディスク メモリ カメラ ジャケット パンツ シャツ"
)

# A compound that is no kind of its last part.
FALSE_COMPOUNDS = _words(
    """座布団 虫眼鏡 消しゴム 輪ゴム 手紙 手袋 寝袋 灰皿 砂時計 黒板
    サングラス ステンドグラス キーボード ハイライト ヘッドホン
    hourglass headphone earphone microphone candlestick lipstick chopstick wheelchair"""
)
# At the end of a one-word compound these seldom mean what they mean alone.
FALSE_ENDS = _words("パン トップ セット リング board table glass driver cycle press")
# Short loanwords that seldom end another word by chance.
CLEAR_ENDS = _words(
    "タオル ナイフ ケース ブラシ ランプ ライト ボトル ポット ソース コート ボール ボート"
)
# Ends of English one-word compounds too short to be told from a chance ending.
SHORT_ENDS = _words("box bag pot pan cup case book coat bowl lamp boat bell")

# What may follow a noun without changing what it denotes.
TRAILING = _words("たち 達 ら など 等 とか だけ のみ 全部 すべて 全て 自体 本体 一つ ひとつ")
# Before の, these say where a thing is or whose it is, not what kind it is.
PLACES_AND_OWNERS = _words(
    """上 下 中 横 隣 前 後ろ 奥 傍 そば 側 脇 近く 手前 隅 端 際 元 手元 足元 辺り 内 外 裏
    自分 私 僕 俺 彼 彼女 姉 妹 兄 弟 父 母 さん ちゃん 様 入り 愛用 いつも 例 先程 さっき 残り"""
)
# Between two nouns, these make the first a description of the second.
DESCRIBING = _words("製 用 色 型 形 式 風 柄 付き 入り 大型 小型 高級 特大 愛用 新品 中古 ミニ")

# Two values of one attribute cannot both hold. Each entry is one value in all its words.
ATTRIBUTES = {
    "side": (
        *("北 north northern", "南 south southern", "東 east eastern", "西 west western"),
        *("左 left", "右 right", "表 正面 front", "裏 back rear", "upper", "lower"),
    ),
    "colour": (
        *("赤 赤い 赤色 真っ赤 レッド red", "青 青い 青色 ブルー blue", "緑 緑色 グリーン green"),
        *("黄 黄色 黄色い イエロー yellow", "黒 黒い 黒色 ブラック black", "紫 紫色 purple"),
        *("白 白い 白色 真っ白 ホワイト white", "茶色 茶色い brown", "灰色 グレー grey gray"),
        "ピンク 桃色 pink",
    ),
    "material": (
        *("鉄 鉄製 iron", "金 金色 黄金 gold golden", "銀 銀色 silver", "銅 青銅 copper bronze"),
        *(
            "真鍮 brass",
            "鋼 ステンレス steel",
            "木 木製 wood wooden oak",
            "石 stone",
            "ガラス 硝子 glass",
        ),
        *("紙 paper", "革 皮 leather", "布 cloth", "プラスチック plastic", "水晶 crystal"),
    ),
    "size": (
        "大 大きい 大きな 大型 巨大 big large huge",
        "小 小さい 小さな 小型 small little tiny",
    ),
    "age": ("古 古い 古びる 中古 old ancient antique", "新 新しい 新品 new"),
    "length": ("長い long", "短い short"),
}

DETERMINERS = _words(
    "a an the this that these those my your his her its our their some another any one two three"
)
PREPOSITIONS = _words(
    """from on in at of off by near beside behind under above below inside outside with without
    to toward towards into onto for over next against atop beneath underneath within through
    out across along around which who where lying sitting hanging standing resting"""
)
PARTITIVES = _words(
    """pair bunch piece set bundle couple stack pile sheet roll loaf bit one some coil length
    slice lump scrap handful"""
)
ADJECTIVES = _words(
    """cold hot warm dark bright tall thin thick long short round flat sharp dull soft hard clean
    wet dry open spare same other nice fine strange odd plain favorite favourite ornate worn
    torn bent lit full first last second whole huge cute damp cool light dim pale deep wide narrow
    smooth rough fresh stale ripe sweet rare cheap good bad loose tight slim plump crisp grand
    simple humble fragile delicate familiar peculiar single final usual original real
    metal faint weird neat fat burnt lost stuck shut nearby"""
)
ADJECTIVE_ENDINGS = ("y", "ed", "en", "ful", "less", "ous", "ish", "ic", "ive", "ant", "ent", "est")
# Nouns that end as adjectives do, and often begin a compound.
NOT_ADJECTIVES = _words(
    """garden kitchen attic pantry library balcony lobby laundry entry gallery hallway basement
    apartment restaurant plant linen chicken jewelry music candy trophy safety"""
)
VERBS = _words(
    """take takes took grab grabs get gets got pick picks up use uses open opens hold holds lift
    lifts put puts down drop drops examine examines read reads touch touches"""
)

# After の, these name a place beside or inside a thing, so the phrase is about the thing.
POSITIONS = _words(
    """方 ほう 方向 上 下 中 横 隣 前 後ろ 奥 傍 そば 側 脇 近く 手前 隅 端 辺り あたり 内 外 裏
    ところ 所 中身"""
)
# What follows "take" or comes before を as a thing does, but that no scenario could hold.
NO_OBJECTS = GENERIC_NOUNS | _words(
    """間 時間 一息 息 ため息 溜息 深呼吸 呼吸 休憩 休み 睡眠 距離 間隔 姿勢 体勢 態度 様子 状況
    気 気分 気持ち 興味 関心 注意 自信 疑問 責任 連絡 確認 準備 支度 用意 話 会話 言葉 声 返事
    音 香り 匂い 味 視線 笑み 笑顔 表情 あくび 欠伸 伸び 背伸び こと 事 もの 物 何か 周り 周囲
    辺り 外 一口 一歩 目 顔 頭 首 肩 手 両手 片手 腕 指 足 脚 膝 腰 胸 背 背中 背筋 口 唇 頬 眉
    鼻 耳 髪 体 身 身体 お腹
    time moment while breath break rest pause look glance step seat sip nap turn care
    eye eyes face head hand hands arm arms shoulder shoulders hair it them something"""
)
