// Expressions over Kubernetes' CEL libraries, with no results: the API server supplies those.

const lines = (strings) =>
  strings.raw[0]
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
const words = (strings) => strings.raw[0].trim().split(/\s+/);
/** Each template with each text in place of `$`. */
const over = (texts, templates) =>
  texts.flatMap((text) => templates.map((template) => template.replaceAll('$', () => JSON.stringify(text))));
const pairs = (items, write) => items.flatMap((left) => items.map((right) => write(left, right)));

const text = lines`
  ['héllo'.charAt(0), 'héllo'.charAt(1), 'héllo'.charAt(5), ''.charAt(0)]
  'abc'.charAt(4)
  'abc'.charAt(-1)
  ['héllo'.indexOf('l'), 'héllo'.indexOf(''), 'héllo'.indexOf('z'), ''.indexOf('a'), ''.indexOf('')]
  [0, 1, 2, 3, 4, 5].map(at, ['éaéaé'.indexOf('aé', at), 'éaéaé'.indexOf('', at)])
  [0, 1, 2, 3, 4, 5].map(at, ['éaéaé'.lastIndexOf('aé', at), 'éaéaé'.lastIndexOf('', at), 'éaéaé'.lastIndexOf('a', at)])
  ['aaa'.lastIndexOf('aa'), 'é'.lastIndexOf(''), ''.lastIndexOf('a'), 'a'.lastIndexOf('ab'), 'aéa'.lastIndexOf('a')]
  'abc'.indexOf('a', -1)
  'abc'.lastIndexOf('a', -1)
  ['ÀbC'.lowerAscii(), 'àBc'.upperAscii(), ' \t\n\u00a0\u2003\u0085a b\u200b\v\f'.trim()]
  [-1, 0, 1, 2, 9].map(n, ['a.b.c'.replace('.', '--', n), 'éa'.replace('', '-', n), ''.replace('', 'x', n)])
  ['aaa'.replace('aa', 'b'), 'abc'.replace('b', '')]
  [-1, 0, 1, 2, 3, 9].map(n, ['a,b,'.split(',', n), 'éab'.split('', n), ''.split(',', n), ''.split('', n)])
  ['a::b'.split('::'), 'ab'.split(''), ','.split(',')]
  ['héllo'.substring(1), 'héllo'.substring(5), 'héllo'.substring(1, 2), 'héllo'.substring(5, 5)]
  'abc'.substring(2, 1)
  'abc'.substring(4)
  'abc'.substring(0, 4)
  'abc'.substring(-1, 2)
  [['a', 'b'].join(), ['a', 'b'].join(', '), [''].join('x'), ['a'].filter(it, false).join('x')]
  dyn([1, 2]).join(',')
  [strings.quote(''), strings.quote('a"b\\c\'d'), strings.quote('\a\b\f\n\r\t\v\x01é😀')]
  [0.0, -0.0, 1.0, 0.1, 123456.0, 999999.9, 1e6, 1234567.0, 1e21, 1e100, 0.0001, 0.00001, -1.5e-7, 5e-324].map(it, string(it))
  [274877906944000.125, 1098412116173824.25, 0.3, 2.0 / 3.0, 1024.0 / 3.0, 1e23, 0.00048828125].map(it, string(it))
  [string(1.0 / 0.0), string(-1.0 / 0.0), string(0.0 / 0.0), string(1), string(2u), string(true), string(b'a')]
  '%s %s %s %s %s %s %s %s'.format(['é', 1, 2u, 1.5, 1e7, true, null, b'ab'])
  '%s %s %s'.format([type(1), duration('90m'), timestamp('2026-01-01T00:00:00+02:00')])
  '%d %d %d %.2d 100%% %%s'.format([1234567, -5, 7u, 3])
  '%b %b %b %b %o %o %o'.format([5, -5, true, 6u, 8, -8, 9u])
  '%x %X %x %x %X %x %x'.format([255, 255, -255, 'hé', b'\xfa', 18446744073709551615u, -9223372036854775808])
  [0.0, -0.0, 0.5, 1.5, 2.5, -0.5, -0.001, 0.125, 2.675, 999.9996, 1234.5, -1234567.891, 1e21, 1e-7].map(it, '%f %.0f %.2f %.3f'.format([it, it, it, it]))
  '%.20f %.100f'.format([0.1, 0.1])
  '%f'.format([1.7976931348623157e308])
  '%.1s'.format(['abc'])
  dyn('%s').format(['a', 'b'])
  dyn('%s %s').format(['a'])
  dyn('%').format(['a'])
  dyn('%z').format(['a'])
  dyn('%5d').format([1])
  dyn('%.f').format([1.0])
  '%d'.format([dyn(1.5)])
  '%f'.format([dyn(1)])
  '%x'.format([dyn(1.5)])
  '%s'.format([dyn(ip('::1'))])
`;

const patterns = [
  ...String.raw`[0-9]+ \d* a|ab a*? ^ \b (?i)AB (?m)^. (?s).+ \s+ \S+ [\s]+ [\S]+ [^\s]+ [\s-x]+ \w+ \W \<a\> \Qa.b\E \Q{2
    a{2} a{1,} a{1,2}? a{,2} {2 a{x} a{02} \b{start} []a]+ [^]a]+ [[a]+ [a&&b]+ [~~]+ [a-]+ [-a]+ [a\-z]+ [[:alpha:]]+
    [[:^digit:]]+ [[:space:]]+ \x61+ \x{e9} é+ . (?P<n>a)b (?<n>a)b (?U)a+ \Aa b\z \. \_ \/ ( [a a{2,1} \1 (?=a) *a \y`.split(
    /\s+/,
  ),
  '',
].map((pattern) => {
  const [subject, quoted] = [String.raw`'aab12 a.b\v\t\n<a>]-[&~_/é{2a{,2}a{x}a{02}b'`, JSON.stringify(pattern)];
  return `[${subject}.findAll(${quoted}), [${subject}.find(${quoted}), string(${subject}.matches(${quoted}))]]`;
});
patterns.push(`[-1, 0, 1, 2, 9].map(n, '1 2 3'.findAll('[0-9]', n))`, `[matches('ab', 'b$'), 'É'.matches('(?i)e')]`);

const lists = lines`
  [[1, 2, 2].isSorted(), [2, 1].isSorted(), ['a', 'B'].isSorted(), [false, true].isSorted(), [b'b', b'a'].isSorted()]
  [[1].filter(it, false).isSorted(), [1.5].isSorted(), [duration('1s'), duration('1m')].isSorted()]
  dyn([[1], [2]]).isSorted()
  [1, 2, 3].sum()
  [1u, 2u].sum()
  [0.1, 0.2, 0.3].sum()
  [1].filter(it, false).sum()
  string([duration('1s'), duration('1m')].sum())
  [9223372036854775807, 1].sum()
  dyn(['a', 'b']).sum()
  [dyn(1), dyn(2.5)].sum()
  [[3, 1, 2].min(), [3, 1, 2].max(), [-1].min()]
  [['b', 'a', 'é'].min(), ['b', 'a', 'é'].max(), string([timestamp(5), timestamp(9)].max())]
  [dyn(1), dyn(2.5), dyn(2u)].max()
  [dyn(1), dyn(1.0)].min()
  [1].filter(it, false).min()
  [1].filter(it, false).max()
  [[1, 2, 1].indexOf(1), [1, 2, 1].lastIndexOf(1), [1].indexOf(3), [1].lastIndexOf(3), [[1], [2]].indexOf([2])]
  [[dyn(1), dyn(2.0)].indexOf(2), [{'a': 1}].indexOf({'a': 1}), [quantity('1k')].indexOf(quantity('1000'))]
  [[1, 2, 3].slice(0, 3), [1, 2, 3].slice(1, 2), [1, 2, 3].slice(3, 3)]
  [1, 2].slice(1, 0)
  [1, 2].slice(0, 3)
  [1, 2].slice(-1, 1)
  [[1], [], [2, 3]].flatten()
  [0, 1, 2, 9].map(depth, [dyn(1), dyn([dyn(2), dyn([[3]])])].flatten(depth))
  dyn([1, 2]).flatten()
  [[1]].flatten(-1)
  [[1, 2, 3].reverse(), [1].filter(it, false).reverse()]
  [3, 1, 3, 2, 1].distinct()
  [dyn(1), dyn(1.0), dyn(1u), dyn('1'), dyn([1]), dyn([1.0]), dyn(null), dyn(null)].distinct()
  [3, -1, 2, 3].sort()
  ['b', 'é', 'B', '', 'ab', '😀', '\uffff'].sort()
  [true, false].sort()
  [2.5, -1.0].sort()
  lists.range(40).map(it, it * 7 % 11).sort()
  [duration('1h'), duration('1s')].sort().map(it, string(it))
  [dyn(1), dyn(2.0)].sort()
  dyn([[2], [1]]).sort()
  ['ccc', 'a', 'bb', 'd', 'aa'].sortBy(it, size(it))
  [{'n': 2}, {'n': 1}].sortBy(it, it.n).map(it, it.n)
  lists.range(40).sortBy(it, it * 7 % 41)
  [1].filter(it, false).sortBy(it, it)
  [1, 0].sortBy(it, 1 / it)
  [[2, 1], [0]].sortBy(it, it.sortBy(it, it)[0])
  [lists.range(3), lists.range(0), lists.range(-1)]
`;
lists.push(
  ...pairs(['[]', '[1]', '[1, 1, 2]', '[2.0, 1.0]', '[[1]]'], (left, right) => {
    const calls = ['contains', 'equivalent', 'intersects'].map((name) => `sets.${name}(dyn(${left}), dyn(${right}))`);
    return `[${calls.join(', ')}]`;
  }),
);

const macros = lines`
  [[5, 6].all(i, v, v == i + 5), [5, 6].all(i, v, i == 0), {'a': 1}.all(k, v, k == 'a' && v == 1), {}.all(k, v, false)]
  [[5, 6].exists(i, v, i == 1 && v == 6), [5].exists(i, v, i == 5), {'a': 1}.exists(k, v, v == 1), [].exists(i, v, true)]
  [[5, 5].existsOne(i, v, v == 5), [5, 5].exists_one(i, v, i == 1), {'a': 1, 'b': 2}.existsOne(k, v, v > 1), [].existsOne(i, v, true)]
  [[0, 1].all(i, v, 1 / v == 0), [0, 1].exists(i, v, 1 / v == 1), [1, 0].exists(i, v, 1 / v == 1)]
  [0, 1].all(i, v, 1 / v == 1)
  [0, 1].exists(i, v, 1 / v == 0)
  [1, 0].existsOne(i, v, 1 / v == 1)
  dyn(1).all(i, v, true)
  ['a', 'b'].transformList(i, v, v + string(i))
  [4, 0, 2].transformList(i, v, v != 0, 8 / v + i)
  {'a': 1, 'b': 2}.transformList(k, v, k + string(v)).sort()
  [[1, 2], [3]].transformList(i, v, v.transformList(j, v, i * 100 + j * 10 + v))
  [[1, 2], [3]].transformList(i, v, v.transformList(v, i, i - v))
  [0].transformList(i, v, 1 / v)
  {'a': 1, 'b': 2}.transformMap(k, v, v * 2)
  {'a': 1, 'b': 2}.transformMap(k, v, v > 1, [k])
  ['a', 'b'].transformMap(i, v, v + v) == {0: 'aa', 1: 'bb'}
  {'a': 'x', 'b': 'y'}.transformMapEntry(k, v, {v: k})
  ['a', 'b', 'c'].transformMapEntry(i, v, i != 1, {v: i, v + v: -i})
  ['a'].transformMapEntry(i, v, {})
  ['a', 'a'].transformMapEntry(i, v, {v: i})
  [optional.of(1).orValue(1 / 0), optional.none().orValue(2), optional.of(1).or(optional.of(1 / 0)).value()]
  [optional.none().or(optional.none()).or(optional.of(3)).orValue(1 / 0), {'a': 1}.?b.orValue({'a': 2}.?a.orValue(3))]
  optional.none().orValue(1 / 0)
  optional.of(1 / 0).orValue(1)
  dyn(1).orValue(2)
  optional.of(null).orValue(null)
  [1, 2].map(it, {1: 5}[?it].orValue(it))
  [optional.of(2).optMap(it, it * 2).value(), {'a': 1}.?b.optMap(it, it / 0).orValue(7)]
  [{'a': {'b': 1}}.?a.optFlatMap(it, it.?b).hasValue(), {'a': {'b': 1}}.?a.optFlatMap(it, it.?c).hasValue()]
  optional.of(1).optMap(it, optional.of(2).optMap(other, it + other).value()).value()
  [[1, 2].first().value(), [1, 2].last().value(), [1].filter(it, false).first().orValue(9), [].last().orValue(8)]
  [optional.unwrap([optional.of(1), optional.none()]), [optional.none(), optional.of(2)].unwrapOpt()]
  dyn([1]).unwrapOpt()
  [optional.ofNonZeroValue(duration('0s')).hasValue(), optional.ofNonZeroValue(timestamp(0)).hasValue(), optional.ofNonZeroValue(timestamp('0001-01-01T00:00:00Z')).hasValue()]
  [type(optional.none()) == optional_type, type(ip('::1')) == net.IP, type(cidr('::/0')) == net.CIDR]
  [type(duration('1s')) == google.protobuf.Duration, type(timestamp(0)) == google.protobuf.Timestamp]
  '%s %s %s'.format([type(url('/')), type(quantity('1')), type(semver('1.0.0'))])
  ['a'].map(ip, ip + string(ip.isCanonical('::1')))
`;

const amounts = words`0 -0 1 -1 +1 007 1. .5 0.1 1.0 100m 1000m 1500m 1k 1.5k 1.0005k 1M 1G 1T 1P 1E 9E 10E 1n 0.1n -0.1n 1u 1Ki
  1.5Ki 1.5Gi 0.0Ki 100Gi 99999Gi 100000Gi 99Ti 100Ti 1Pi 7Ei 8Ei -9Ei 1e3 1E3 1e+3 1e-3 1e-10 1e-100 1e40 12e300 1e400 0e-20
  999999999999999999 1000000000000000000 9223372036854775807 0.123456789012 1.1e1 Gi Ei k + . -.m e3 e-10 1K 1ki 1GB 1e 1e1.5
  1ee3 1Mi3 1.2.3 --1 1_0 0x1 ١`;
const quantities = [
  ...over(
    [...amounts, '', ' 1', '1 Gi'],
    [
      'isQuantity($)',
      `[quantity($)].map(it, '%d %s %s'.format([sign(it), it.isInteger(), string(it.asApproximateFloat())]))`,
      'string(quantity($).asInteger())',
    ],
  ),
  ...pairs(words`0 0m -1500m 1Ki 1024 0.5Ki 9E`, (left, right) => {
    const [a, b] = [left, right].map((amount) => `quantity('${amount}')`);
    const results = `[${a}.add(${b}), ${a}.sub(${b})].map(it, '%s %s'.format([it.isInteger(), it.asApproximateFloat()]))`;
    return `${results} + ['%d %s %s %s'.format([${a}.compareTo(${b}), ${a}.isLessThan(${b}), ${a}.isGreaterThan(${b}), ${a} == ${b}])]`;
  }),
  ...lines`
    [quantity('1k').add(5).asInteger(), quantity('1k').sub(1005).asInteger(), quantity('1Gi').add(0).asInteger()]
    [quantity('1').add(9223372036854775807).isInteger(), quantity('0').add(9223372036854775807).isInteger()]
    [quantity('1e100').compareTo(quantity('1n')), quantity('-1e100').compareTo(quantity('1n')), quantity('1').compareTo(quantity('1e99'))]
    [isQuantity('1234567890123456789012345678901234567890123'), isQuantity('1e99999999999999999999')]
    quantity('1').isLessThan(dyn(semver('1.0.0')))
    quantity(dyn(1))
  `,
];

const versions = [
  ...over(
    [
      ...words`1.2.3 0.0.0 v1.2.3 V1.2.3 vv1 1 1.2 v1 01.02.03 00.0.000 1.2.3.4 1..3 1.2. 1.2.3-rc.1 1.2.3-01 1.2.3-0a 1.2.3- 1.2.3+ 1.2.3+01
        1.2.3-a..b 1.2.3-a_b 1.2.3--+- 1.2-rc 1+a 1.2.-rc 1.2.00-rc 1.x -1.0.0 18446744073709551615.0.0 18446744073709551616.0.0
        1.0.0-18446744073709551616 1.0.0+a+b`,
      '',
      ' 1.2.3',
    ],
    [
      '[isSemver($), isSemver($, false), isSemver($, true)]',
      '[semver($, true)].map(it, [string(it.major()), string(it.minor()), string(it.patch())])',
    ],
  ),
  `semver('v1.2.3').major()`,
  ...pairs(words`1.10.0 1.9.0 1.9.0+b 1.9.0-2 1.9.0-10 1.9.0-a 1.9.0-a.1`, (left, right) => {
    const [a, b] = [left, right].map((version) => `semver('${version}')`);
    return `'%d %s %s %s'.format([${a}.compareTo(${b}), ${a}.isLessThan(${b}), ${a}.isGreaterThan(${b}), ${a} == ${b}])`;
  }),
];

const urls = [
  ...over(
    [
      ...words`https://example.com HTTPS://Example.COM:443/A/../b https://me@example.com:/ https://a@b@c/ https://é@c/ https://%zz@c/ /path
        //host/path ///path * *?a relative ../up :a 1a:b mailto:me a+b.c:?x=1 a: file:///etc a:/b http:// https://[::1] https://[::1]:80/
        https://[fe80::1%25eth0]:1/ https://[fe80::1%25]/ https://[::ffff:1.2.3.4]/ https://[1.2.3.4]/ https://[a]/ https://[::1 https://[::1]a/
        https://a]/ https://a:b/ https://a:1:2/ https://:80 https://a:99999999 https://é.example/é https://%C3%A9/ https://%41/ https://a%25b/
        https://a%/ https://a<b>/ https://a^b/ https://a/%2f%41 https://a/%2f%41é https://a/!'()*[] https://a/!'()*[]^ https://a/%z https://a/%
        https://a#f https://a/#f https://a/b#%z https://a/b?c#%z https://a/?a=1&a=2&b&=c&&d=e=f https://a/?a+b=%2B+%C3%A9 https://a/?a=1;b=2&c=%z&d=1
        https://a? https://a?x=/y?#z //a:b/ //a^b`,
      '',
      'https://a/b c',
      'https://a b/',
      ' https://a',
      'https://a/\t',
      'https://a/?b c#d e',
    ],
    [
      'isURL($)',
      '[url($)].map(it, [it.getScheme(), it.getHost(), it.getHostname(), it.getPort(), it.getEscapedPath()])',
      'url($).getQuery()',
    ],
  ),
  ...words`h://a/b H://a/b h://A/b h://a/%62 h://a/b? h://a/b# h://a/b#c h://u@a/b h://%75@a/b h:/b h:///b h: h:// h://a/é h://a/%C3%A9`.map(
    (left, _, all) => `${JSON.stringify(all)}.map(it, url(it) == url('${left}'))`,
  ),
];

const addresses = [
  ...over(
    words`1.2.3.4 0.0.0.0 127.9.0.1 10.0.0.1 169.254.1.1 224.0.0.9 224.0.1.1 255.255.255.255 240.0.0.1 01.2.3.4 1.2.3 1.2.3.256 1.2.3.4/8 :: ::1
      ::0:1 fe80::1 febf::1 fec0::1 ff02::1 ff12::1 ff05::1 fc00::1 2001:DB8::A 2001:db8:0:0:1:0:0:1 1:0:2:3:4:5:6:7 1::2:3:4:5:6:7
      1::2:3:4:5:6:7:8 ::1.2.3.4 64:ff9b::1.2.3.4 ::ffff:1.2.3.4 ::ffff:102:304 fe80::1%eth0 00001:: 1::2::3 [::1] host`,
    [
      'isIP($)',
      `[ip($)].map(it, '%s %d %s %s %s %s %s %s'.format([string(it), it.family(), ip.isCanonical($), it.isUnspecified(), it.isLoopback(), ` +
        'it.isLinkLocalMulticast(), it.isLinkLocalUnicast(), it.isGlobalUnicast()]))',
    ],
  ),
  ...over(
    words`10.0.0.0/8 10.1.2.3/8 10.1.2.3/32 0.0.0.0/0 10.0.0.0/33 10.0.0.0/08 10.0.0.0/+8 010.0.0.0/8 10.0.0.0 10.0.0.0/ ::/0 2001:DB8::1/32 ::1/128
      ::1/129 ::ffff:1.2.3.4/128 fe80::%a/64`,
    [
      'isCIDR($)',
      '[cidr($)].map(it, [string(it), string(it.ip()), string(it.masked()), string(it.prefixLength()), string(it == it.masked())])',
      `['10.1.2.3', '11.0.0.0', '2001:db8::9'].map(it, [cidr($).containsIP(it), cidr($).containsIP(ip(it))])`,
      `['10.9.9.9/8', '10.0.0.0/7', '10.1.2.3/32', '2001:db8::/48'].map(it, [cidr($).containsCIDR(it), cidr($).containsCIDR(cidr(it))])`,
    ],
  ),
  `cidr('10.0.0.0/8').containsIP('ten')`,
  `cidr('10.0.0.0/8').containsCIDR('10.0.0.1')`,
  `[ip('::1') == ip('0::1'), ip('::1') != ip('::2')]`,
];

const FORMATS = words`dns1123Label dns1123LabelPrefix dns1123Subdomain dns1123SubdomainPrefix dns1035Label dns1035LabelPrefix qualifiedName
  labelValue uri uuid byte date datetime`;
const formats = [
  ...over(
    [
      ...words`a 1a a- - -- a.- _- é- -a a-b a.b a..b A a_b a/b a.b/C_d /b a/ a/b/c A/b https://a/b YQ== YQ= YWI= Y=== YWJj 2024-02-29 2026-02-29 2026-1-01
        0000-01-01 123e4567-e89b-12d3-A456-426614174000 123e4567e89b12d3a456426614174000 123e4567-e89b-12d3-a456-42661417400 2026-01-01T10:00:00Z
        2026-01-01t10:00:00.5+99:00 2026-01-01T24:00:00Z 2026-01-01T10:00:00 2026-01-01T10:00:00x5ztail 2026-01-01T10:00:00.Z`,
      '',
      ...[63, 64, 253, 254].flatMap((length) => ['a'.repeat(length), `${'a'.repeat(length - 1)}-`]),
    ],
    [`[$].map(it, [${FORMATS.map((name) => `format.${name}().validate(it).hasValue()`).join(', ')}])`],
  ),
  `${JSON.stringify([...FORMATS, 'named', 'UUID', ''])}.map(it, format.named(it).hasValue())`,
  `[format.named('uuid').value().validate('a') == optional.none(), optional.none() != format.uri().validate('/')]`,
  `[format.named('uuid').value() == format.uuid(), format.uri() == format.uuid()]`,
];

const FIELDS = words`FullYear Month Date DayOfMonth DayOfYear DayOfWeek Hours Minutes Seconds Milliseconds`;
const fields = (zone) => `[${FIELDS.map((field) => `it.get${field}(${zone})`).join(', ')}]`;
const times = [
  ...over(
    [
      ...words`0 -0 1s +1.5h -1h30m 1.s .5m 1h1h 1us 1µs 1μs 999ms 1ns 0.1ns 0.333333333333333333333333h 2562047h47m16.854775807s 2562048h
        -9223372036854775808ns 9223372036854775808ns 1 s . .s 1d 1S 1h-1m 1..5s 1e3s -`,
      '',
      '1h 1m',
    ],
    [
      '[duration($)].map(it, [string(it), string(int(it)), string(it.getHours()), string(it.getMinutes()), string(it.getSeconds())])',
    ],
  ),
  ...over(
    words`2026-01-31T12:00:00Z 2024-12-31T23:59:59.999999999999Z 2026-03-01T00:30:00.120+05:30 1969-12-31T23:59:59.5-00:30 2026-01-01T00:00:00+00:00
      0001-01-01T00:00:00Z 9999-12-31T23:59:59Z 0000-12-31T23:59:59Z 0000-12-31T23:59:59-01:00 2026-01-01T1:00:00Z 2026-01-01T01:00:00,5Z
      2026-01-01T00:00:00+24:60 2026-01-01T00:00:00+25:00 2026-02-29T00:00:00Z 2026-01-01T24:00:00Z 2026-01-01T23:59:60Z 2026-01-01t00:00:00z
      2026-01-01T00:00:00 2026-01-01T00:00:00.Z 2026-01-01T00:00:00+0100 2026-01-01 10000-01-01T00:00:00Z`,
    ['[string(timestamp($)), string(int(timestamp($)))]', `[timestamp($)].map(it, ${fields('')})`],
  ),
  ...over(
    ['UTC', '', 'Europe/Berlin', 'America/St_Johns', '+05:45', '-00:30', '2:0', '-11:00', 'Mars/Base', '1:x'],
    [`[timestamp('2026-03-29T00:59:59.5Z'), timestamp('2026-03-29T01:00:00Z')].map(it, ${fields('$')})`],
  ),
  ...lines`
    [duration('999ms').getMilliseconds(), duration('-1500us').getMilliseconds()]
    [string(duration('1h') + duration('1s')), string(duration('1s') - duration('1m')), string(duration(duration('1s')))]
    [duration('1h') == duration('60m'), duration('1h') > duration('59m'), duration('-1s') >= duration('0s')]
    string(duration('2562047h') + duration('1h'))
    string(duration('-2562047h') - duration('1h'))
    string(timestamp('2026-01-31T23:00:00+01:00') + duration('1h0.5s'))
    string(duration('-1ns') + timestamp('2026-01-01T00:00:00Z'))
    string(timestamp('2026-01-01T00:00:00.25Z') - duration('0.5s'))
    string(timestamp('2026-01-01T00:00:00Z') - timestamp('2026-02-01T00:00:00.5+01:00'))
    string(timestamp('2400-01-01T00:00:00Z') - timestamp('2000-01-01T00:00:00Z'))
    string(timestamp('9999-12-31T23:59:59Z') + duration('1s'))
    string(timestamp('0001-01-01T00:00:00Z') - duration('1ns'))
    [timestamp('2026-01-01T01:00:00+01:00') == timestamp('2026-01-01T00:00:00Z'), timestamp(1) < timestamp(2), timestamp(timestamp(1)) <= timestamp(0)]
    [string(timestamp(0)), string(timestamp(-1)), string(timestamp(253402300799))]
    string(timestamp(253402300800))
    dyn(timestamp(0)) + dyn(timestamp(0))
    dyn(duration('1s')) < dyn(1)
  `,
];

export const LIBRARIES = { text, patterns, lists, macros, quantities, versions, urls, addresses, formats, times };

/** What works in Kubernetes and not in Fitout, and what Fitout's error must name. */
export const MISSING = [
  [`authorizer.path('/healthz').check('get').allowed()`, '`authorizer`'],
  [`format.uuid().validate('a').value()`, 'messages of `validate`'],
  [`'%e'.format([1.5])`, '`%e`'],
  [`'%s'.format([[1]])`, 'a list or a map'],
  [`'%s'.format([{'a': 1}])`, 'a list or a map'],
  [`'%f'.format([1.0 / 0.0])`, 'infinity'],
  [`'%.101f'.format([1.0])`, 'precision'],
  [`'abc'.indexOf('a', 9)`, 'out of range'],
  [`duration('1.5s').getMilliseconds()`, '`getMilliseconds`'],
  [`'É'.matches('(?i)é')`, '`(?i)`'],
  [String.raw`'é'.matches('\\p{L}')`, 'Unicode'],
  [`sign(quantity('1e50').add(1))`, '38 digits'],
  [`size(url('/?a=%ff').getQuery())`, 'UTF-8'],
  [`isURL('https://name[::1]')`, 'text before `[`'],
  [`[dyn(1), dyn('a')].max()`, 'no order'],
];
