// Malay, written by a language model and not reviewed by a native speaker.

// The marks isolate a name that is written from right to left.
const owner = (name) => (name ? `\u2068${name}\u2069` : "tetamu");

export default {
  languageName: "Bahasa Melayu",
  languageShort: "BM",
  title: "Padanan Memori",
  language: "Bahasa",
  dark: "Tema gelap",

  levels: { easy: "Mudah", medium: "Sederhana", hard: "Sukar" },
  modes: { solo: "Solo", duel: "Lawan komputer" },
  memories: { small: "Kecil", medium: "Sederhana", perfect: "Sempurna" },
  recalls: { small: "2 kad", medium: "5 kad", perfect: "Semua kad" },
  guest: "Tetamu",
  you: "Anda",
  moves: (n) => `${n} langkah`,
  pairs: (n) => `${n} pasang`,
  cards: (n) => `${n} kad`,
  games: (n) => `${n} kali`,
  seconds: (n) => `${n} saat`,
  oneIn: (n) => `1 dalam ${n}`,
  waiting: "Menunggu pelayan…",
  dismiss: "Tutup",

  // Home
  headline: "Kuat ingatan, atau sekadar nasib?",
  lede: "Cari semua pasangan dengan langkah paling sedikit. Kemudian lihat dengan tepat berapa yang datang daripada nasib, dan berapa yang hilang kerana terlupa.",
  choose: { level: "Tahap", mode: "Permainan", memory: "Ingatan komputer" },
  parOf: (par) => `Par ${par}`,
  yourBest: (n) => `Terbaik: ${n}`,
  yourName: "Nama anda",
  start: "Mula bermain",
  resume: (name) => `Sambung permainan ${owner(name)}`,
  replace: (name) => `Buang permainan ${owner(name)} yang belum tamat?`,
  replaceAnswers: { resume: "Sambung", deal: "Buang dan mula baharu", cancel: "Batal" },
  leaderboard: "Carta kedudukan",
  perfectAverage: "Purata ingatan sempurna",
  noMemoryAverage: "Purata tanpa ingatan",
  columns: ["#", "Pemain", "Terbaik", "Peluang", "Purata"],
  rarityNote:
    "Peluang ialah kekerapan permainan sempurna mencapai skor ini atau lebih baik. Satu skor rendah banyak bergantung pada nasib; purata rendah menunjukkan ingatan.",
  noResults: "Belum ada skor. Tamatkan satu permainan solo untuk mencatat yang pertama.",
  noStandings: "Skor akan dipaparkan apabila pelayan menjawab.",
  tipsTitle: "Tiga cara untuk lebih ingat",
  tips: [
    [
      "Sebut perkataannya",
      "Kuat atau perlahan. Perkataan yang disebut lebih lama diingati daripada yang hanya dilihat.",
    ],
    [
      "Kaitkan dengan tempatnya",
      "Sebut petaknya bersama perkataan itu: “Bulan, B3”. Bayangkan bulan di situ.",
    ],
    [
      "Semak papan",
      "Sebelum setiap langkah, ingat semula kad yang anda tahu. Ada pasangan antaranya?",
    ],
  ],

  // The table
  board: "Kad",
  card: {
    down: (place) => `${place}, tertutup`,
    up: (place, word) => `${place}, ${word}`,
    miss: (place, word) => `${place}, ${word}, tidak sepadan`,
    player: (place, word) => `${place}, ${word}, sudah dipadankan`,
    computer: (place, word) => `${place}, ${word}, dipadankan oleh komputer`,
  },
  turned: { player: (place) => `${place}: `, computer: (place) => `Komputer membuka ${place}: ` },
  outcome: {
    first: "",
    match: "Sepadan!",
    miss: "Tidak sepadan.",
    pass: "Tiada kad baharu, jadi giliran dilepaskan.",
  },
  scores: {
    moves: "Langkah",
    pairs: "Pasangan",
    time: "Masa",
    player: "Anda",
    computer: "Komputer",
  },
  duelWith: (memory) => `Lawan · Ingatan ${memory}`,
  firstCard: "Buka sekeping kad.",
  secondCard: "Sekarang cari pasangannya.",
  yourTurn: "Giliran anda.",
  computersTurn: "Giliran komputer…",
  passed: (pairs, known) => `Dengan baki ${pairs} pasang dan ${known} kad diketahui,`,
  passWin: (points) =>
    `peluang komputer untuk menang turun ${points} mata peratusan jika kad baharu dibuka, dengan seri dikira separuh kemenangan.`,
  passLead: (pairs) =>
    `kelebihan komputer berkurang purata ${pairs} pasang jika kad baharu dibuka.`,
  passRule:
    "Dua kad yang pernah dilihat tetapi tak sepadan dikira lepas giliran. Dua kali berturut-turut, permainan tamat.",
  passWarning:
    "Komputer lepas giliran. Jika anda juga tak sepadan dengan dua kad yang pernah dilihat, permainan tamat.",
  youPassed: "Anda lepas giliran.",
  youPassedWarning:
    "Anda lepas giliran: tiada kad baharu dibuka. Jika komputer juga begitu, permainan tamat.",
  endedByPasses: {
    player: "Komputer lepas giliran, kemudian anda juga. Maka permainan tamat.",
    computer: "Anda lepas giliran, kemudian komputer juga. Maka permainan tamat.",
  },
  youWin: (you, it) => `Anda menang, ${you}–${it}.`,
  youLose: (you, it) => `Komputer menang, ${it}–${you}.`,
  draw: (you, it) => `Seri, ${you}–${it}.`,
  finished: (n) => `Selesai dalam ${n} langkah.`,
  seeReview: "Lihat ulasan",
  delay: "Tunjuk kad tak sepadan",
  newGame: "Main semula",
  menu: "Menu",
  retry: "Cuba lagi",
  keys: "Gunakan kekunci anak panah untuk memilih kad. Enter atau Space membukanya.",

  // The review
  playAgain: "Main lagi",
  firstResult: "Skor pertama anda pada tahap ini.",
  newBest: (old) => `Rekod peribadi baharu, turun daripada ${old}.`,
  bestStands: (best) => `Rekod anda sebelum ini ialah ${best}.`,
  verdict: (n) =>
    n ? `Anda tersilap pada ${n} bukaan.` : "Tiada kesilapan: selebihnya ialah nasib.",
  terms: { moves: "Langkah", par: "Par", luck: "Nasib", mistakes: "Kesilapan" },
  yourScore: "Skor anda",
  parDetail: "Purata permainan sempurna",
  lucky: "Langkah yang dijimatkan oleh nasib",
  unlucky: "Langkah tambahan kerana nasib",
  evenLuck: "Nasib tidak memihak",
  mistakesDetail: "Langkah tambahan kerana tersilap",
  distributionTitle: "Berbanding permainan sempurna",
  thisGood: (n, chance) =>
    `Peluang pemain sempurna selesai dalam ${n} langkah atau kurang ialah ${chance}.`,
  neverMore: (n) => `Pemain sempurna tidak pernah memerlukan lebih daripada ${n} langkah.`,
  distributionAxis: "Peluang tepat bagi setiap skor dalam permainan sempurna",
  noMemory: "Tanpa ingatan",
  recallTitle: "Saiz ingatan anda",
  withoutLuck: (moves) => `Tanpa nasib, skor anda ialah ${moves}: par campur kesilapan.`,
  likeRecall: (n, average) =>
    `Itu paling hampir dengan mengingati ${n} kad terakhir, yang puratanya ${average} langkah.`,
  likePerfect: (average) =>
    `Itu paling hampir dengan ingatan sempurna, yang puratanya ${average} langkah.`,
  likeNone: (average) =>
    `Itu paling hampir dengan bermain tanpa ingatan, yang puratanya ${average} langkah.`,
  recallAxis: "Purata langkah, mengikut bilangan kad yang diingati",
  perfectMemory: "Ingatan sempurna",
  recentTitle: "Kesilapan terkini anda",
  onlyGame: "Main tahap ini lagi untuk melihat perkembangan anda.",
  recentMean: (mean, n) =>
    `Kesilapan menambah purata ${mean} langkah dalam ${n} permainan terakhir anda pada tahap ini.`,
  recentAxis: "Langkah akibat kesilapan, dari yang terawal, berserta skor setiap permainan",
  recentGame: (moves, lost) => `${moves} langkah, ${lost} akibat kesilapan`,
  thisGame: "Kini",
  replayTitle: "Bukaan demi bukaan",
  replayKey: "Kad bergaris putus-putus sudah dilihat, tetapi sedang tertutup.",
  flipNumber: "Bukaan",
  flipOf: (n, all) => `Bukaan ${n} daripada ${all}`,
  moveNumber: (n) => `Langkah ${n}`,
  halves: ["kad pertama", "kad kedua"],
  previous: "Bukaan sebelumnya",
  next: "Bukaan seterusnya",
  costlyFlips: (n) => `${n} kesilapan, dan langkah yang hilang`,
  noCostlyFlips: "Tiada bukaan yang merugikan.",
  sound: "Tiada bukaan yang lebih baik.",
  cost: (moves) => `Rugi ${moves} langkah.`,
  flipLucky: (moves) => `Nasib baik menjimatkan ${moves}.`,
  flipUnlucky: (moves) => `Nasib malang menambah ${moves}.`,
  mistakes: {
    known_first: () =>
      "Anda sudah melihat kad ini, tetapi belum pasangannya. Kad baharu memberi lebih banyak maklumat.",
    known_second: () =>
      "Anda sudah melihat kad ini, jadi ia pasti tidak sepadan. Kad baharu mungkin sepadan.",
    missed_for_unseen: (place) =>
      `Anda sudah melihat pasangannya di ${place}, tetapi membuka kad baharu.`,
    missed_for_seen: (place) =>
      `Anda sudah melihat pasangannya di ${place}, tetapi membuka kad lain yang sudah dilihat.`,
  },

  problems: {
    offline:
      "Pelayan tidak menjawab. Jika ia terhenti, jalankan “oddsmith play” semula. Permainan yang belum tamat ada dalam menunya.",
    no_such_game: "Permainan itu sudah tiada. Mulakan yang baharu.",
    out_of_step: "Permainan ini telah diteruskan di tempat lain. Papan kini dikemas kini.",
    illegal_flip: "Kad itu tidak boleh dibuka.",
    game_over: "Permainan ini sudah tamat.",
    no_review: "Hanya permainan solo yang sudah tamat mempunyai ulasan.",
    too_many_flips: "Permainan ini telah mencapai had bukaan. Mulakan yang baharu.",
    too_many_games: "Terlalu banyak permainan sedang berjalan. Cuba lagi nanti.",
    bad_name: "Gunakan nama yang tidak melebihi 24 huruf yang kelihatan.",
    storage_failed: "Pelayan gagal menyimpan. Semak cakeranya, kemudian cuba lagi.",
    unexpected: "Ada sesuatu yang tidak kena. Muat semula halaman untuk meneruskan.",
  },
};
