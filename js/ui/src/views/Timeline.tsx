import * as React from 'react';
import type { CertificateReport } from '../core/types.ts';
import { useLanguage, useT } from '../i18n.ts';
import { VERDICT_STATUS } from '../parts/labels.tsx';
import { commonName, DAY, relativeDays } from '../parts/names.tsx';

const ROWS = 6;
const HORIZON_DAYS = 40 * 365;
/** The share of the width that lies before now. */
const PAST = 8;

/** Logarithmic, so that next month and the next twenty years can both be read. */
function percent(days: number): number {
  const scale = (value: number): number => Math.log1p(value / 10);
  return days <= 0 ? PAST : PAST + (100 - PAST) * Math.min(1, scale(days) / scale(HORIZON_DAYS));
}

/** When the bundle's first certificates expire. The table below it holds the same dates as text. */
export function Timeline({ certificates }: { certificates: CertificateReport[] }): React.ReactElement | null {
  const t = useT();
  const language = useLanguage();
  const daysUntil = (time = ''): number => (Date.parse(time) - Date.now()) / DAY;
  const included = certificates
    .filter(({ included }) => included)
    .sort((a, b) => daysUntil(a.notAfter) - daysUntil(b.notAfter));
  const ticks: [number, string][] = [
    [0, t('Now')],
    [30, t('30 days')],
    [365, t('1 year')],
    [3650, t('10 years')],
  ];
  if (included.length === 0) return null;
  return (
    <figure className="fitout-panel fitout-timeline" aria-label={t('Expiry timeline')}>
      <span className="fitout-subtle">
        {included.length > ROWS ? t('The first {{rows}} to expire', { rows: ROWS }) : t('Valid until')}
      </span>
      <div className="fitout-timeline__axis" aria-hidden>
        {ticks.map(([days, name]) => (
          <span key={days} className="fitout-timeline__tick" style={{ insetInlineStart: `${percent(days)}%` }}>
            {name}
          </span>
        ))}
      </div>
      <span />
      {included.slice(0, ROWS).map(({ sha256, subject, verdict, notBefore, notAfter }) => {
        const start = daysUntil(notBefore) > 0 ? percent(daysUntil(notBefore)) : 0;
        const end = daysUntil(notAfter) > 0 ? percent(daysUntil(notAfter)) : PAST / 2;
        return (
          <React.Fragment key={sha256}>
            <span className="fitout-timeline__name" title={subject}>
              {commonName(subject)}
            </span>
            <div className="fitout-timeline__track" aria-hidden>
              {ticks.map(([days]) => (
                <span key={days} className="fitout-timeline__grid" style={{ insetInlineStart: `${percent(days)}%` }} />
              ))}
              <span
                className={`fitout-timeline__bar fitout-timeline__bar--${VERDICT_STATUS[verdict] ?? 'info'}`}
                style={{ insetInlineStart: `${start}%`, width: `${end - start}%` }}
              />
            </div>
            <span className="fitout-subtle">{relativeDays(daysUntil(notAfter), language)}</span>
          </React.Fragment>
        );
      })}
    </figure>
  );
}
