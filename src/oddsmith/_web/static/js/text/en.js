// English. Every language has these keys.

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
// The marks isolate a name that is written from right to left.
const owned = (name) => (name ? `\u2068${name}\u2069’s` : "a guest’s");

export default {
  languageName: "English",
  languageShort: "EN",
  title: "Memory Match",
  language: "Language",
  dark: "Dark theme",

  levels: { easy: "Easy", medium: "Medium", hard: "Hard" },
  modes: { solo: "Solo", duel: "Duel the computer" },
  memories: { small: "Small", medium: "Medium", perfect: "Perfect" },
  recalls: { small: "2 cards", medium: "5 cards", perfect: "Every card" },
  guest: "Guest",
  you: "You",
  moves: (n) => count(n, "move"),
  pairs: (n) => count(n, "pair"),
  cards: (n) => count(n, "card"),
  games: (n) => count(n, "game"),
  seconds: (n) => `${n} s`,
  oneIn: (n) => `1 in ${n}`,
  waiting: "Waiting for the server…",
  dismiss: "Dismiss",

  // Home
  headline: "Was it memory, or was it luck?",
  lede: "Find the pairs in as few moves as you can. Then see exactly what the cards gave you, and what forgetting cost.",
  choose: { level: "Difficulty", mode: "Game", memory: "The computer’s memory" },
  parOf: (par) => `Par ${par}`,
  yourBest: (n) => `Your best: ${n}`,
  yourName: "Your name",
  start: "Deal the cards",
  resume: (name) => `Resume ${owned(name)} game`,
  replace: (name) => `Discard ${owned(name)} unfinished game?`,
  replaceAnswers: { resume: "Resume it", deal: "Discard and deal", cancel: "Cancel" },
  leaderboard: "Leaderboard",
  perfectAverage: "Perfect memory averages",
  noMemoryAverage: "No memory averages",
  columns: ["#", "Player", "Best", "Chance", "Average"],
  rarityNote:
    "Chance is how often perfect play scores this well or better. One low score is mostly luck; a low average is memory.",
  noResults: "No scores yet. Finish a solo game to set the first.",
  noStandings: "The scores will appear when the server answers.",
  tipsTitle: "Three ways to remember more",
  tips: [
    [
      "Say the word",
      "Aloud or under your breath. A word you have said stays longer than one you have only seen.",
    ],
    [
      "Tie it to its place",
      "Name the spot on the grid with the word: “Moon, B3”. Picture it sitting there.",
    ],
    [
      "Check the board",
      "Before each move, run over the cards you know. Is there a pair among them?",
    ],
  ],

  // The table
  board: "Cards",
  card: {
    down: (place) => `${place}, face down`,
    up: (place, word) => `${place}, ${word}`,
    miss: (place, word) => `${place}, ${word}, no match`,
    player: (place, word) => `${place}, ${word}, matched`,
    computer: (place, word) => `${place}, ${word}, matched by the computer`,
  },
  turned: { player: (place) => `${place}: `, computer: (place) => `The computer turns ${place}: ` },
  outcome: {
    first: "",
    match: "A match!",
    miss: "No match.",
    pass: "No new card, so that is a pass.",
  },
  scores: { moves: "Moves", pairs: "Pairs", time: "Time", player: "You", computer: "Computer" },
  duelWith: (memory) => `Duel · ${memory} memory`,
  firstCard: "Turn a card.",
  secondCard: "Now find its partner.",
  yourTurn: "Your turn.",
  computersTurn: "The computer’s turn…",
  passed: (pairs, known) =>
    `With ${count(pairs, "pair")} left and ${count(known, "card")} known,`,
  passWin: (points) =>
    `playing on would cut the computer’s chance of winning by ${points} percentage points, counting a draw as half a win.`,
  passLead: (pairs) => `playing on would cost the computer ${pairs} pairs of lead on average.`,
  passRule: "A miss with two cards already seen is a pass. Two passes in a row end the duel.",
  passWarning: "The computer passed. If you too miss with two cards already seen, the duel ends.",
  youPassed: "You passed.",
  youPassedWarning: "You passed: you turned no new card. If the computer passes too, the duel ends.",
  endedByPasses: {
    player: "The computer passed and so did you. Two passes in a row end the duel.",
    computer: "You passed and so did the computer. Two passes in a row end the duel.",
  },
  youWin: (you, it) => `You win, ${you}–${it}.`,
  youLose: (you, it) => `The computer wins, ${it}–${you}.`,
  draw: (you, it) => `A draw, ${you}–${it}.`,
  finished: (n) => `Done in ${count(n, "move")}.`,
  seeReview: "See the review",
  delay: "Show a miss for",
  newGame: "New game",
  menu: "Menu",
  retry: "Try again",
  keys: "Arrow keys move between cards. Enter or Space turns one.",

  // The review
  playAgain: "Play again",
  firstResult: "Your first score at this level.",
  newBest: (old) => `A new personal best, down from ${old}.`,
  bestStands: (best) => `Your best before this game was ${best}.`,
  verdict: (n) =>
    n ? `You slipped on ${count(n, "flip")}.` : "You made no mistakes: the rest was the deal.",
  terms: { moves: "Moves", par: "Par", luck: "Luck", mistakes: "Mistakes" },
  yourScore: "Your score",
  parDetail: "What perfect play averages",
  lucky: "Moves that the cards saved you",
  unlucky: "Moves that the cards cost you",
  evenLuck: "The cards broke even",
  mistakesDetail: "Moves that your slips cost",
  distributionTitle: "Against perfect play",
  thisGood: (n, chance) =>
    `The chance that a perfect player finishes in ${n} moves or fewer is ${chance}.`,
  neverMore: (n) => `A perfect player never needs more than ${n} moves.`,
  distributionAxis: "The exact chance of each score under perfect play",
  noMemory: "No memory",
  recallTitle: "The size of your memory",
  withoutLuck: (moves) => `Without its luck, your score is ${moves}: par plus mistakes.`,
  likeRecall: (n, average) =>
    `That is nearest to remembering the last ${n === 1 ? "card" : `${n} cards`}, which averages ${average} moves.`,
  likePerfect: (average) =>
    `That is nearest to a perfect memory, which averages ${average} moves.`,
  likeNone: (average) =>
    `That is nearest to having no memory, which averages ${average} moves.`,
  recallAxis: "Average moves, by the number of cards remembered",
  perfectMemory: "Perfect memory",
  recentTitle: "Your recent mistakes",
  onlyGame: "Play this level again to see a trend.",
  recentMean: (mean, n) =>
    `Mistakes cost you ${mean} moves a game over your last ${n} games at this level.`,
  recentAxis: "Moves lost to mistakes, oldest first, with each game’s score",
  recentGame: (moves, lost) => `${moves} moves, ${lost} lost to mistakes`,
  thisGame: "Now",
  replayTitle: "Flip by flip",
  replayKey: "Dashed cards had been seen, and were face down.",
  flipNumber: "Flip",
  flipOf: (n, all) => `Flip ${n} of ${all}`,
  moveNumber: (n) => `Move ${n}`,
  halves: ["first card", "second card"],
  previous: "Previous flip",
  next: "Next flip",
  costlyFlips: (n) => `${count(n, "mistake")}, in moves lost`,
  noCostlyFlips: "No flip cost anything.",
  sound: "No flip was better.",
  cost: (moves) => `Cost: ${moves} moves.`,
  flipLucky: (moves) => `Luck saved ${moves}.`,
  flipUnlucky: (moves) => `Bad luck added ${moves}.`,
  mistakes: {
    known_first: () => "You had seen this card, but not its partner. A new card tells you more.",
    known_second: () => "You had seen this card, so it could not match. A new card might have.",
    missed_for_unseen: (place) => `You had seen the partner at ${place}, but turned a new card.`,
    missed_for_seen: (place) =>
      `You had seen the partner at ${place}, but turned another card you had seen.`,
  },

  problems: {
    offline:
      "The server is not answering. If it has stopped, start “oddsmith play” again. Unfinished games wait in its menu.",
    no_such_game: "That game is no longer here. Deal a new one.",
    out_of_step: "This game moved on elsewhere. The board is now up to date.",
    illegal_flip: "That card cannot be turned.",
    game_over: "This game is over.",
    no_review: "Only a finished solo game has a review.",
    too_many_flips: "This game has reached the limit on flips. Deal a new one.",
    too_many_games: "Too many games are open. Try again later.",
    bad_name: "Use a name of up to 24 visible letters.",
    storage_failed: "The server could not save that. Check its disk, then try again.",
    unexpected: "Something went wrong. Reload the page to carry on.",
  },
};
