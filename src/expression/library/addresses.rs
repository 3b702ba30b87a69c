//! IP addresses and ranges of them, such as `cidr('10.0.0.0/8')`.

use super::function::{
    Function, Operands, Outcome, STRING, boolean, global, int, method, string, value_type,
};
use ipnet::IpNet;
use std::net::IpAddr;

pub(super) const IP: &str = "net.IP";
pub(super) const CIDR: &str = "net.CIDR";

#[derive(Clone, Debug, PartialEq)]
struct Ip(IpAddr);

#[derive(Clone, Debug, PartialEq)]
struct Cidr(IpNet);

value_type!(Ip, IP, {});
value_type!(Cidr, CIDR, {});

pub(super) const FUNCTIONS: &[Function] = &[
    global("ip", &[STRING], |it| Ok(Box::new(Ip(ip(it, 0)?)))),
    global("isIP", &[STRING], |it| boolean(ip(it, 0).is_ok())),
    global("ip.isCanonical", &[STRING], |it| {
        boolean(ip(it, 0)?.to_string() == it.text(0))
    }),
    global("string", &[IP], |it| string(ip(it, 0)?.to_string())),
    method("family", &[IP], |it| {
        int(if ip(it, 0)?.is_ipv4() { 4 } else { 6 })
    }),
    method("isUnspecified", &[IP], |it| {
        boolean(ip(it, 0)?.is_unspecified())
    }),
    method("isLoopback", &[IP], |it| boolean(ip(it, 0)?.is_loopback())),
    method("isLinkLocalUnicast", &[IP], |it| {
        boolean(is_link_local_unicast(ip(it, 0)?))
    }),
    method("isLinkLocalMulticast", &[IP], |it| {
        boolean(match ip(it, 0)? {
            IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
            IpAddr::V6(address) => {
                matches!(address.octets(), [0xff, scope, ..] if scope & 0xf == 2)
            }
        })
    }),
    method("isGlobalUnicast", &[IP], is_global_unicast),
    global("cidr", &[STRING], |it| Ok(Box::new(Cidr(cidr(it, 0)?)))),
    global("isCIDR", &[STRING], |it| boolean(cidr(it, 0).is_ok())),
    global("string", &[CIDR], |it| string(cidr(it, 0)?.to_string())),
    method("containsIP", &[CIDR, IP], contains_ip),
    method("containsIP", &[CIDR, STRING], contains_ip),
    method("containsCIDR", &[CIDR, CIDR], contains_cidr),
    method("containsCIDR", &[CIDR, STRING], contains_cidr),
    method("ip", &[CIDR], |it| Ok(Box::new(Ip(cidr(it, 0)?.addr())))),
    method("masked", &[CIDR], |it| {
        Ok(Box::new(Cidr(cidr(it, 0)?.trunc())))
    }),
    method("prefixLength", &[CIDR], |it| {
        int(cidr(it, 0)?.prefix_len().into())
    }),
];

/// Kubernetes refuses an IPv4 address that is written as IPv6.
fn parse_ip(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    (address.to_canonical() == address).then_some(address)
}

/// `IpNet`'s own parser would accept leading zeros.
fn parse_cidr(text: &str) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    let range = IpNet::new(parse_ip(address)?, length.parse().ok()?).ok()?;
    (range.prefix_len().to_string() == length).then_some(range)
}

/// The operand is an address, or its text.
fn ip(it: Operands<'_, '_>, at: usize) -> Result<IpAddr, String> {
    match it.get::<Ip>(at) {
        Ok(address) => Ok(address.0),
        Err(_) => Ok(parse_ip(it.text(at)).ok_or("the text is not an IP address")?),
    }
}

/// The operand is a range, or its text.
fn cidr(it: Operands<'_, '_>, at: usize) -> Result<IpNet, String> {
    match it.get::<Cidr>(at) {
        Ok(range) => Ok(range.0),
        Err(_) => {
            Ok(parse_cidr(it.text(at)).ok_or("the text is not a range such as `10.0.0.0/8`")?)
        }
    }
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Private addresses count too.
fn is_global_unicast<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let address = ip(it, 0)?;
    let is_special = address.is_unspecified()
        || address.is_loopback()
        || address.is_multicast()
        || is_link_local_unicast(address)
        || matches!(address, IpAddr::V4(address) if address.is_broadcast());
    boolean(!is_special)
}

fn contains_ip<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    boolean(cidr(it, 0)?.contains(&ip(it, 1)?))
}

fn contains_cidr<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    boolean(cidr(it, 0)?.contains(&cidr(it, 1)?))
}
